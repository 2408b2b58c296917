"""What each action in the history is of a kind with, and how it reads."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from annotator.base.words import count, listed
from annotator.model.history import Topic
from annotator.model.values import to_json

Detail: TypeAlias = Mapping[str, Any]
_LONGEST = 200  # Of one value.


def _shown(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(one, str | int) for one in value):
        text = ", ".join(map(str, value[:12])) + f" and {len(value) - 12:,} more" * (len(value) > 12)
    else:
        text = value if isinstance(value, str) else to_json(value)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def _add(how: Detail) -> str:
    text = f"Added {how['file']}: {count(how['rows'], 'row')}."
    if sample := how["sample"]:
        drawn = sum(share["drawn"] for share in sample["shares"])
        text += f" Drew {drawn:,} of {count(sample['population'], 'item')} with seed {sample['seed']}."
        text += f" The strata were of {listed(sample['strata'])}." * bool(sample["strata"])
    return text + f" SHA-256: {how['sha256']}" * bool(how["sha256"])


def _import(how: Detail) -> str:
    revised = f" Revised: {how['revised']:,}." * bool(how["revised"])
    return f"Imported {count(how['judgments'], 'judgment')} from {how['file']}.{revised}"


def _settings(how: Detail) -> str:
    def changed(one: Detail) -> str:
        if one["to"] is None:
            return f"Removed {one['setting']}, which was {_shown(one['from'])}."
        if one["from"] is None:
            return f"Set {one['setting']} to {_shown(one['to'])}."
        return f"Changed {one['setting']} from {_shown(one['from'])} to {_shown(one['to'])}."

    return " ".join(map(changed, how["changes"]))


def _assign(how: Detail) -> str:
    shares = ", ".join(f"{name} {number:,}" for name, number in how["given"].items() if number)
    if not shares:
        return f"No new tasks were due for {_shown(how['raters'])}."
    return f"Gave out {count(sum(how['given'].values()), 'task')} ({shares})."


def _collect(how: Detail) -> str:
    if "rulings" in how:
        others = {
            "undone": "Withdrawn",
            "conflicts": "In conflict with another",
            "changed": "On judgments since changed",
        }
        remarks = [f" {words}: {how[key]:,}." for key, words in others.items() if how[key]]
        return f"Collected {count(how['rulings'], 'new ruling')} from {how['rater']}." + "".join(remarks)
    verb = "Rescued" if how.get("rescued") else "Collected"
    text = f"{verb} {count(how['new'], 'new judgment')} from {how['rater']}."
    if how["conflicts"]:
        text += f" Also judged in another copy: {count(how['conflicts'], 'task')}."
    if how.get("unusable"):
        text += f" Unusable: {count(how['unusable'], 'judgment')}."
    return text


def _collect_copy(how: Detail) -> str:
    work = f"{count(how['rulings'], 'new ruling')} and {count(how['new'], 'new judgment')}"
    return f"Collected {work} from another copy of the study."


def _packet(how: Detail) -> str:
    if "cases" in how:
        return f"Wrote packet {how['cases']} of cases for {how['rater']}."
    if "update" in how:
        return f"Wrote update {how['update']} for {how['rater']}."
    return f"Wrote the packet of {how['rater']}."


def _ruling(how: Detail) -> str:
    item = how["item"]
    cause = (how["cause"] or "").replace("_", " ")
    verbs = {"ambiguous": f"Ruled {item} ambiguous.", "excluded": f"Ruled {item} out."}
    text = (
        verbs.get(how["outcome"], f"Ruled on {item}.") + f" Case {how['case']}, guideline version {how['guideline']}."
    )
    return text + f" Cause: {cause}." * bool(cause)


def _items(how: Detail) -> str:
    return how["items"][0] if len(how["items"]) == 1 else f"{count(len(how['items']), 'item')} ({_shown(how['items'])})"


def _export(how: Detail) -> str:
    if how["what"] == "report":
        return "Wrote the report."
    options = [how[name] if name == "question" else name for name in ("question", "wide", "history") if name in how]
    return f"Exported {how['what']}: {count(how['rows'], 'row')}." + f" Options: {_shown(options)}." * bool(options)


def _erase(how: Detail) -> str:
    return f"Erased on request: {', '.join(count(number, noun) for noun, number in how['counts'].items() if number)}."


def _give(how: Detail) -> str:
    cases = count(how["cases"] if isinstance(how["cases"], int) else len(how["cases"]), "case")
    return f"Gave {cases} to {how['expert']}." if how["expert"] else f"Took back {cases} from their experts."


def _budget(how: Detail) -> str:
    if how["budget"] is None:
        return "Lifted the budget of cases."
    return f"Set a budget of {count(how['budget'], 'case')}. Open: {how['open']:,}. Merged: {how['merged']:,}."


def _again(how: Detail) -> str:
    text = f"Sent {count(how['units'], 'unit')} out again, under guideline version {how['guideline']}."
    choice = {key: one for key, one in how.items() if one and key not in ("units", "guideline", "reason")}
    return f"{text} {_plainly('chosen_by', choice)}" if choice else text


def _judged(how: Detail) -> str:
    return f"with {count(how['judgments'], 'judgment')} in"


def _entries(how: Detail) -> str:
    given = [one["name"] for one in how["entries"] if one["text"] != ""]
    taken = [one["name"] for one in how["entries"] if one["text"] == ""]
    return " ".join([f"Set {_shown(given)}."] * bool(given) + [f"Removed {_shown(taken)}."] * bool(taken))


def _configure(how: Detail) -> str:
    return f"Changed the configuration of {how.get('system') or how['rater']}. {_entries(how)}"


def _look(how: Detail) -> str:
    if "export" in how:
        return f"Results were hidden, so the export of {how['export']} counts as an early look, {_judged(how)}."
    return f"Looked early at the results by system, {_judged(how)}."


def _close(how: Detail) -> str:
    return f"Closed the study, {_judged(how)}." + f" Still out: {count(how['undone'], 'task')}." * bool(how["undone"])


def _set_aside(how: Detail) -> str:
    text = f"Set {how['rater']} aside."
    if "category" in how:
        text += f" Category: {how['category']}."
    return text


def _review_private(how: Detail) -> str:
    return f"Reviewed private data for releases. Masked: {len(how['mask']):,}. Accepted: {len(how['accept']):,}."


_ACTIONS: dict[str, tuple[Topic, Callable[[Detail], str]]] = {
    "create": (Topic.SETTINGS, lambda how: "Made the study."),
    "settings": (Topic.SETTINGS, _settings),
    "add": (Topic.DATA, _add),
    "import": (Topic.DATA, _import),
    "guideline": (Topic.GUIDELINE, lambda how: f"Published version {how['version']} of the guideline."),
    "example": (Topic.GUIDELINE, lambda how: f"Made the ruling on {how['item']} a worked example."),
    "example_removed": (Topic.GUIDELINE, lambda how: f"Removed the worked example of {how['item']}."),
    "assign": (Topic.TASKS, _assign),
    "pilot": (Topic.TASKS, lambda how: f"Began a pilot of {count(how['size'], 'item')}."),
    "extend_sample": (Topic.TASKS, lambda how: f"Extended the sample to {how['size']} items."),
    "send_again": (Topic.TASKS, _again),
    "packet": (Topic.PACKETS, _packet),
    "limits": (Topic.PACKETS, lambda _: "Changed the limits of packets."),
    "seal": (Topic.PACKETS, lambda how: "Set the passphrase of packets." if how["on"] else "Stopped sealing packets."),
    "collect": (Topic.PACKETS, _collect),
    "collect_copy": (Topic.PACKETS, _collect_copy),
    "hub_init": (Topic.PACKETS, lambda how: f"Set up a hub at {how['address']}."),
    "hub_set": (Topic.PACKETS, lambda how: f"Changed the settings of the hub at {how['address']}."),
    "hub_remove": (Topic.PACKETS, lambda how: f"Stopped using the hub at {how['address']}."),
    "hub_refusal": (Topic.PACKETS, lambda how: f"Refused work of {how['rater']} on {count(how['tasks'], 'task')}."),
    "hub_invite": (Topic.RATERS, lambda how: f"Invited {_shown(how['raters'])}{' to rule' * how['as_experts']}."),
    "hub_revoke": (Topic.RATERS, lambda how: f"Revoked the login of {_shown(how['raters'])}."),
    "set_aside": (Topic.RATERS, _set_aside),
    "take_back": (Topic.RATERS, lambda how: f"Took {how['rater']} back."),
    "admit": (Topic.RATERS, lambda how: f"Admitted {how['rater']} without the pass mark."),
    "seats": (Topic.RATERS, lambda how: f"Made {count(how['seats'], 'seat')} and {count(how['spares'], 'spare')}."),
    "stand_in": (Topic.RATERS, lambda how: f"Let {how['rater']} stand in for {_shown(how['raters']) or 'a seat'}."),
    "name_seat": (Topic.RATERS, lambda how: f"Changed the name that is noted for {how['rater']}."),
    "split_seat": (Topic.RATERS, lambda how: f"Split {how['raters'][1]} off from {how['raters'][0]}."),
    "keep_seat": (Topic.RATERS, lambda how: f"Kept two copies of {how['rater']} as one person's."),
    "ruling": (Topic.RULINGS, _ruling),
    "undo_ruling": (Topic.RULINGS, lambda how: f"Undid the ruling of {how['expert']} on {how['item']}."),
    "escalated": (Topic.RULINGS, lambda how: f"Sent {_items(how)} to an expert."),
    "recalled": (Topic.RULINGS, lambda how: f"Called {_items(how)} back from the expert."),
    "give_cases": (Topic.RULINGS, _give),
    "budget": (Topic.RULINGS, _budget),
    "gold": (Topic.RULINGS, lambda how: f"Made the ruling on {how['item']} gold."),
    "gold_taken_back": (Topic.RULINGS, lambda how: f"The ruling on {how['item']} is gold no longer."),
    "excluded": (Topic.EXCLUSIONS, lambda how: f"Excluded {_items(how)}."),
    "included": (Topic.EXCLUSIONS, lambda how: f"Took {_items(how)} back in."),
    "remedy": (Topic.REMEDIES, lambda how: f"Applied remedy {how['number']} ({how['remedy']}). {how['finding']}"),
    "undo_remedy": (Topic.REMEDIES, lambda how: f"Undid remedy {how['of']}."),
    "review_private": (Topic.REMEDIES, _review_private),
    "facts": (Topic.PROTOCOL, lambda how: f"Changed the facts for the report. {_entries(how)}"),
    "configure_system": (Topic.PROTOCOL, _configure),
    "freeze": (Topic.PROTOCOL, lambda how: f"Froze the protocol, {_judged(how)}. Fingerprint: {how['fingerprint']}"),
    "hide_results": (Topic.PROTOCOL, lambda how: f"Hid the results by system, {_judged(how)}."),
    "look": (Topic.PROTOCOL, _look),
    "close": (Topic.PROTOCOL, _close),
    "reopen": (Topic.PROTOCOL, lambda how: f"Reopened the study, {_judged(how)}."),
    "export": (Topic.EXPORTS, _export),
    "release": (Topic.EXPORTS, lambda how: f"Released version {how['version']}: {count(how['size'], 'item')}."),
    "restore": (Topic.OTHER, lambda how: f"Restored the study from the backup {how['backup']}."),
    "erase": (Topic.ERASURES, _erase),
    "allow": (Topic.ERASURES, lambda how: "Allowed an erased name or id to come in again."),
}


def _plainly(action: str, how: Detail) -> str:
    """For an action that has no sentence of its own."""
    told = (f"{key.replace('_', ' ')} {_shown(one)}" for key, one in how.items() if one not in (None, "", []))
    return ": ".join(filter(None, [action.replace("_", " ").capitalize(), "; ".join(told)])) + "."


def of(action: str, how: Detail) -> tuple[Topic, str]:
    kind, sentence = _ACTIONS.get(action, (Topic.OTHER, None))
    try:
        text = sentence and sentence(how)
    except (LookupError, TypeError, ValueError):  # Another version wrote it, with other details.
        text = None
    if text is None:
        return kind, _plainly(action, how)
    if reason := how.get("reason"):
        text += f" The reason: {reason}"
    if path := how.get("path"):
        text += f" The folder: {path}" if action == "release" else f" The file: {path}"
    return kind, text
