"""What `edgesig doctor --bench` measures."""

import resource

import numpy as np

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.recipes import shipped_recipe
from edgesig.host.checkup import Finding
from edgesig.ink.alterations import at_rate
from edgesig.matching.building import build_template
from edgesig.matching.matcher import prepare
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays
from edgesig.training.timing import time_attempt

SIGNATURES = 15
MAX_CORE_PERCENT = 50  # beyond this, a busy moment makes scoring fall behind the pen
TOO_SLOW = "use a faster machine, or export with --method dtw and at most five signatures a user"


def speed_findings(example: tuple[Recipe, TemplateArrays] | None) -> list[Finding]:
    writer = GeneratedWriter(0)
    if example is None:
        recipe, whose = shipped_recipe("fused"), "a generated user, as there is no bundle yet"
        template = build_template(recipe, [writer.genuine(n) for n in range(5)])
    else:
        (recipe, template), whose = example, "the bundle's first user"
    prepare(recipe)
    inks = [at_rate(writer.genuine(5 + n), 200) for n in range(SIGNATURES)]
    inks = [type(ink)(ink.rows, ink.channels | {"azimuth", "altitude"}) for ink in inks]  # suits any features
    seconds = np.median([ink.column("t")[-1] for ink in inks])
    claim, writing, left = np.median([time_attempt(recipe, template, ink) for ink in inks], axis=0)
    percent = 100 * writing / seconds
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return [
        Finding("method", f"{recipe.method}, for {whose}; generated signatures of {seconds:.1f} s at 200 Hz"),
        Finding("claim", f"{1000 * claim:.1f} ms to be ready for ink"),
        Finding(
            "writing",
            f"{percent:.1f}% of one core to score",
            TOO_SLOW if percent > MAX_CORE_PERCENT else None,
        ),
        Finding("last lift", f"{1000 * left:.2f} ms from the last sample to its score"),
        Finding("memory", f"{peak_megabytes:.0f} MB at the peak of this process"),
    ]
