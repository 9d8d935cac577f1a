from hypothesis import given

from edgesig.names import badge_name
from edgesig.site.importing.proposals import import_files
from edgesig.site.opening import open_site
from tests.support.mutations import mutated

ROSTER = 'user,badge,doors,hours,until\nZoë,007,"front; lab",Mon-Fri 08:00-18:00,2099-01-31\nbob,8,*,,\n'


@given(mutated([ROSTER.encode()]))
def test_a_damaged_roster_raises_nothing_and_proposes_no_badge_twice(tmp_path_factory, content):
    folder = tmp_path_factory.mktemp("site")
    (folder / "site.toml").write_text('[doors]\nfront = "front"\nlab = "lab"\n')
    (folder / "users.csv").write_bytes(content)
    with open_site(folder) as site, site.transaction():
        import_files(site)
        clear = [each.proposal for each in site.people.each() if each.proposal and not each.proposal.doubt]
    held = [badge_name(badge) for proposal in clear for badge in proposal.access.badges]
    assert len(set(held)) == len(held)
    assert {door for proposal in clear for door in proposal.access.doors} <= {"front", "lab"}
