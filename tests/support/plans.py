"""Plans any action on a sample store so that it has something to do."""

from ebbscope.models.core.plan import Intent
from ebbscope.models.core.progress import Progress

ON_THE_WHOLE_STORE = ("decay", "consolidate", "sideline", "repair")
TAKES_BACK = {"restore": "prune", "unpin": "pin"}
MIXED = "review"
"""One step that has each of the following actions on other items, as far as the format has them."""
IN_MIXED = ("prune", "pin", "promote", "demote")


def ids_about(app, *words):
    return [item["id"] for item in app.listed() if any(word in item["text"] for word in words)]


def prepare(app, sample, action):
    sample.prepare(action)
    if action in TAKES_BACK:
        app.do(TAKES_BACK[action], *ids_about(app, *sample.topics))


def plan_for(app, action, words):
    """The plan for the items about those words."""
    if action == MIXED:
        names = [name for name in IN_MIXED if app.session.action(name)]
        intents = [Intent(name, app.keys_of(ids_about(app, *words[at :: len(names)]))) for at, name in enumerate(names)]
        plan = app.session.plan_together(MIXED, app.at, intents, Progress())
        assert len(plan.counts()) >= len(names), plan.counts()
        return plan
    if action == "edit":
        return app.plan(action, ids_about(app, words[0])[0], text=f"New wording for {words[0]}")
    if action == "set":
        return app.plan(action, project=words[0], key="owner", value=f"New value for {words[0]}")
    if action in ("decay", "consolidate"):
        return app.plan(action)
    return app.plan(action, *(app.items() if action in ON_THE_WHOLE_STORE else ids_about(app, *words)))


def prepared_plan(app, sample, action, words):
    prepare(app, sample, action)
    return plan_for(app, action, words)
