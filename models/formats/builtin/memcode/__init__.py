"""memcode's `.memcode` folder: signals, the preferences and lessons that they add up to, and rule files."""

from ebbscope.models.formats.common.interface import Action, Format, Option, Threshold, deferred

from . import constants, detect

_AT_NEXT_START = "at its next start"

FORMAT = Format(
    name="memcode",
    strength_name="Weight",
    thresholds=(Threshold("promote at", constants.MIN_WEIGHT),),
    actions=(
        Action(
            "decay",
            "Write today's weights into memcode's database.",
            unchosen="the whole store",
            options=(
                Option("rerank", "Also write today's weights into the rule files, which re-ranks them", False),
                Option(
                    "weights-only",
                    "Write only the weights, and do not relink items whose ids have changed",
                    False,
                    always_on_in_window=True,
                ),
            ),
            covers_pinned=True,
        ),
        Action(
            "relink",
            "If an item's id has changed or the project has moved, bring its status, rule file and pin along.",
            unchosen="the whole store",
            covers_pinned=True,
        ),
        Action(
            "prune",
            "Remove the item's rule file, and keep memcode from promoting it. Its signals stay.",
            unchosen="what has faded",
            options=(
                Option("below", "Weight below", constants.FADED_WEIGHT, most=1000.0, only_when_due=True),
                Option("older-than", "Minimum age in days", constants.FADED_DAYS, most=36500.0, only_when_due=True),
            ),
        ),
        Action(
            "promote",
            "Make the item a rule: write its rule file and mark it confirmed.",
            unchosen="what memcode would promote",
            when_agent_does_it=_AT_NEXT_START,
            options=(Option("into-prompt", "Give the rule file a weight high enough to get into the prompt", False),),
        ),
        Action(
            "demote",
            "Withdraw the rule: remove its rule file and mark it demoted.",
            unchosen="what has been contradicted",
            when_agent_does_it=_AT_NEXT_START,
        ),
        Action("restore", "Bring a pruned item back as it was, with its rule file."),
        Action(
            "edit",
            "Change the wording that the agent reads in the item's rule file.",
            options=(Option("text", "Wording", "", prefill_from="wording"),),
            on_one_item=True,
        ),
        Action(
            "sideline",
            "Hide from memcode the signals that make it fail to rebuild its preferences. They stay in its database.",
            covers_pinned=True,
            only_for_fixes=True,
        ),
    ),
    past="Weights and evidence count only the signals up to that date. Statuses and rule files are today's.",
    detect=detect.detect,
    has_defaults=True,
    nearby=detect.nearby,
    title=lambda folder: f"{folder.parent.name}/{folder.name}",
    project_of=lambda folder: folder.parent,
    reader=deferred(__name__, "reader:MemcodeReader"),
    write_demo=deferred(__name__, "demo:write"),
    simulate_agent=deferred(__name__, "demo_agent:act"),
    has_prompt=True,
    checks={"past-the-cut": False},  # its own check, outside-the-prompt, says the same and has a fix
    in_force=constants.IN_FORCE,
    copies_after_prune=(
        "memcode keeps the text in state.db (its events and its table of candidates) and in the logs under sessions/."
    ),
)
