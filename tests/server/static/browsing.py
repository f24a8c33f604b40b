"""What a person does and sees in the explorer."""

from datetime import date, timedelta


def drawn(page):
    page.wait_for_selector("body[data-state=drawn]")
    return page


def holding(page):
    return page.locator("#graph .card.true .sentence")


def box(page, name):
    return page.locator(f"input[name={name}]")


def slider(page, name):
    return page.locator(f"#{name} [type=range]")


def thumb(page, name):
    """The day at which a slider stands."""
    return str(date(1970, 1, 1) + timedelta(int(slider(drawn(page), name).input_value())))


def enter(page, name, text, key="Enter"):
    box(page, name).fill(text)
    page.keyboard.press(key)


def run(page, query):
    page.get_by_label("Query", exact=True).fill(query)
    page.keyboard.press("Control+Enter")


def search(page, text):
    page.get_by_role("combobox", name="Find an entity").fill(text)
    return drawn(page).get_by_role("listbox").get_by_role("option")


def sign_in(page, token):
    page.get_by_label("This server needs a token").fill(token)
    page.keyboard.press("Enter")


def hold(page, request):
    """Keeps back the page's requests of one kind, and returns the list that they go to."""
    held = []
    page.route(f"**/_explorer/{request}", lambda route: held.append(route))
    return held


def residents(db, count):
    db.run('add Place "Rome" as @rome')
    rows = [
        {"person": f"P {n:04}", "place": "Rome", "start": 1000 + n % 1000} for n in range(count)
    ]
    db.import_table(rows, predicate="lives_in", valid_from="start")
