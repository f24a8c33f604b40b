"""The names under which accounts speak: one name to an account, and one account to a name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from hitherto.errors import quoted
from hitherto.ontology.names import name_key


class Accounts:
    """Gives each account, written `service:id`, the one name that it speaks under.

    `stored` gives the accounts that a store has, with their names, oldest first.
    """

    def __init__(self, stored: Callable[[], Iterable[tuple[str, str]]]) -> None:
        self._stored = stored
        self._taken: set[tuple[str, str]] = set()
        self._met: set[str] = set()

    def name(self, account: str, given: str | None, notices: list[str]) -> str:
        """The name for an account: the first that it was given, or its id while it has none.

        If another account of the service has that name, the id is added to it. A name other than
        `given` adds a notice, once.
        """
        service, _, id = account.partition(":")
        names = self._names
        if account not in names and given:
            taken = (service, name_key(given)) in self._taken
            self._keep(names, account, f"{given} ({id})" if taken else given)
        name = names.get(account, id)
        if account not in self._met and name != given:
            self._met.add(account)
            if name == f"{given} ({id})":
                notices.append(f"two accounts are called {quoted(given)}, so one is {quoted(name)}")
            elif given:
                notices.append(f"{quoted(given)} is stored as {quoted(name)}, its earlier name")
            elif name == id:
                notices.append(f"the account {quoted(id)} has no name here, and goes by its id")
        return name

    @cached_property
    def _names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for account, name in self._stored():
            if account not in names and name != account.partition(":")[2]:
                self._keep(names, account, name)
        return names

    def _keep(self, names: dict[str, str], account: str, name: str) -> None:
        names[account] = name
        self._taken.add((account.partition(":")[0], name_key(name)))
