"""Times in French, German, Spanish, Italian, Portuguese and Dutch, put into English words."""

from __future__ import annotations

import re

from anyascii import anyascii

_IN_OTHER_LANGUAGES = {
    "january": "janvier januar janner enero gennaio janeiro januari",
    "february": "fevrier februar febrero febbraio fevereiro februari",
    "march": "mars marz marzo marco maart",
    "april": "avril abril aprile",
    "may": "mai mayo maggio maio mei",
    "june": "juin juni junio giugno junho",
    "july": "juillet juli julio luglio julho",
    "august": "aout agosto augustus",
    "september": "septembre septiembre settembre setembro",
    "october": "octobre oktober octubre ottobre outubro",
    "november": "novembre noviembre novembro",
    "december": "decembre dezember diciembre dicembre dezembro",
    "monday": "lundi montag lunes lunedi maandag",
    "tuesday": "mardi dienstag martes martedi dinsdag",
    "wednesday": "mercredi mittwoch miercoles mercoledi woensdag",
    "thursday": "jeudi donnerstag jueves giovedi donderdag",
    "friday": "vendredi freitag viernes venerdi vrijdag",
    "saturday": "samedi samstag sabado sabato zaterdag",
    "sunday": "dimanche sonntag domingo domenica zondag",
    "yesterday": "hier gestern ayer ieri ontem gisteren",
    "today": "aujourdhui heute hoy oggi hoje vandaag",
    "tomorrow": "demain morgen manana domani amanha",
    "day": "jour jours tag tagen dia dias giorno giorni dag dagen",
    "week": "semaine semaines woche wochen semana semanas settimana settimane weken",
    "month": "mois monat monaten mes meses mese mesi maand maanden",
    "year": "an ans annee jahr jahren ano anos anno anni jaar",
    "last": """dernier derniere letzte letzten letztes letzter pasado pasada scorso scorsa passado
        passada vorig vorige""",
    "next": """prochain prochaine nachste nachsten nachstes proximo proxima prossimo prossima
        volgend volgende""",
    "since": "depuis seit desde da dal sinds ab",
    "until": "jusqua jusquau jusquen bis hasta fino ate tot",
    "ago": "ilya vor hace fa ha geleden",
    "1": "1er un une ein einem einer uno una um uma een",
    "2": "deux zwei dos due dois duas twee",
    "3": "trois drei tres tre drie",
    "4": "quatre vier cuatro quattro quatro",
    "5": "cinq funf cinco cinque vijf",
    "6": "sechs seis sei zes",
    "7": "sieben siete sette sete zeven",
    "8": "huit acht ocho otto oito",
    "9": "neuf neun nueve nove negen",
    "10": "dix zehn diez dieci tien",
    "": "le la l en au de del el am im dem den il lo nel al a em no o op",
}
_ENGLISH = {
    word: english for english, words in _IN_OTHER_LANGUAGES.items() for word in words.split()
}
_LENGTH = r"(\w+ (?:day|week|month|year))"


def in_english(wording: str) -> str:
    """A time in English words: "since 10 june" for "depuis le 10 juin". Unknown words stay."""
    text = re.sub(r"\b(aujourd|jusqu)'", r"\1", anyascii(wording).lower()).replace("il y a", "ilya")
    words = (_ENGLISH.get(word, word) for word in re.findall(r"[a-z\d]+", text))
    text = " ".join(filter(None, words))
    text = re.sub(
        rf"^(?:since )?(?:ago|since) {_LENGTH}$",
        r"since \1 ago" if text.startswith("since") else r"\1 ago",
        text,
    )
    return re.sub(r"(\w+) (last|next)$", r"\2 \1", text)
