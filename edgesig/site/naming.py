"""A new name or badge must lead to one person, however it is later typed or read."""

from edgesig.errors import EdgesigError
from edgesig.names import badge_name
from edgesig.site.access import Access


class NameTaken(EdgesigError):
    def __init__(self, message: str, other: str) -> None:
        super().__init__(message)
        self.other = other  # the person with whom it collides


def check_name_is_free(access: Access, name: str) -> None:
    as_badge, folded = badge_name(name), name.casefold()
    for other, badges in access.staff.badges.items():
        if other != name and (other in access.people or other in access.leavers):
            if other.casefold() == folded:
                raise NameTaken(
                    f"'{name}' differs only in case from '{other}'; use that name, or another", other
                )
            if as_badge in map(badge_name, badges):
                raise NameTaken(
                    f"'{name}' is a badge or former name of '{other}'; give the person's name", other
                )


def check_badge_is_free(access: Access, name: str, badge: str) -> None:
    as_read = badge_name(badge)
    for other, person in access.people.items():
        if other != name and as_read in map(badge_name, (other, *person.badges)):
            raise NameTaken(f"the badge '{badge}' already stands for '{other}'", other)
