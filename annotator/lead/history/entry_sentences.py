"""Gives each action in the history its topic and its sentence."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from annotator.base.words import count, listed
from annotator.lead.history import correction_sentence
from annotator.model.history import Topic
from annotator.model.results import new_judgments_in_words
from annotator.model.values import to_json
from annotator.questions.form_changes import FormChange

Detail: TypeAlias = Mapping[str, Any]
_LONGEST_VALUE = 200  # Characters.


def _shown(value: Any) -> str:
    """Return a value as text that is short enough for a sentence."""
    if isinstance(value, list) and all(isinstance(member, str | int) for member in value):
        text = ", ".join(map(str, value[:12]))
        if len(value) > 12:
            text += f" and {len(value) - 12:,} more"
    else:
        text = value if isinstance(value, str) else to_json(value)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _add(detail: Detail) -> str:
    text = f"Added {detail['file']}: {count(detail['rows'], 'row')}."
    if sample := detail["sample"]:
        drawn = sum(share["drawn"] for share in sample["shares"])
        text += f" Drew {drawn:,} of {count(sample['population'], 'item')} with seed {sample['seed']}."
        if sample["strata"]:
            text += f" The strata were of {listed(sample['strata'])}."
    if detail["sha256"]:
        text += f" SHA-256: {detail['sha256']}"
    return text


def _import(detail: Detail) -> str:
    revised = f" Revised: {detail['revised']:,}." if detail["revised"] else ""
    return f"Imported {count(detail['judgments'], 'judgment')} from {detail['file']}.{revised}"


def _settings(detail: Detail) -> str:
    def sentence(change: Detail) -> str:
        before = _shown(change["from"]) or "nothing"
        after = _shown(change["to"]) or "nothing"
        if change["to"] is None:
            return f"Removed {change['setting']}, which was {before}."
        if change["from"] is None:
            return f"Set {change['setting']} to {after}."
        return f"Changed {change['setting']} from {before} to {after}."

    return " ".join(map(sentence, detail["changes"]))


def _change_questions(detail: Detail) -> str:
    sentences = [str(FormChange(**change)) for change in detail["changes"]]
    return " ".join([*sentences, f"By then the study had {count(detail['judgments'], 'judgment')}."])


def _assign(detail: Detail) -> str:
    shares = ", ".join(f"{name} {number:,}" for name, number in detail["given"].items() if number)
    if not shares:
        return f"No new tasks were due for {_shown(detail['raters'])}."
    return f"Gave out {count(sum(detail['given'].values()), 'task')} ({shares})."


def _compare(detail: Detail) -> str:
    budget = count(detail["budget"], "judgment")
    text = f"Set a budget of {budget} to place {detail['system']} against {_shown(detail['opponents'])}."
    if detail["margin"]:
        text += f" The margin is {detail['margin']:g}."
    if detail["automatic"]:
        text += " Batches follow by themselves."
    return text


def _batch(detail: Detail) -> str:
    text = f"Drew batch {detail['number']} for {detail['system']}: {count(detail['judgments'], 'judgment')}."
    if detail["mixed_in"]:
        text += f" Of older systems alone: {detail['mixed_in']:,}."
    return text


def _stop_placement(detail: Detail) -> str:
    return f"Stopped placing {detail['system']}, with {count(detail['spent'], 'judgment')} given out."


def _collect(detail: Detail) -> str:
    if "rulings" in detail:
        others = {
            "undone": "Withdrawn",
            "conflicts": "In conflict with another",
            "changed": "On judgments since changed",
        }
        remarks = [f" {words}: {detail[key]:,}." for key, words in others.items() if detail[key]]
        return f"Collected {count(detail['rulings'], 'new ruling')} from {detail['rater']}." + "".join(remarks)
    verb = "Rescued" if detail.get("rescued") else "Collected"
    text = f"{verb} {_new_judgments(detail)} from {detail['rater']}."
    if detail["conflicts"]:
        text += f" Also judged in another copy: {count(detail['conflicts'], 'task')}."
    if detail.get("unusable"):
        text += f" Unusable: {count(detail['unusable'], 'judgment')}."
    return text


def _new_judgments(detail: Detail) -> str:
    return new_judgments_in_words(detail["new"], detail.get("revised", 0))


def _collect_copy(detail: Detail) -> str:
    work = f"{count(detail['rulings'], 'new ruling')} and {_new_judgments(detail)}"
    return f"Collected {work} from another copy of the study."


def _packet(detail: Detail) -> str:
    if "cases" in detail:
        return f"Wrote packet {detail['cases']} of cases for {detail['rater']}."
    if "page" in detail:
        return f"Wrote page {detail['page']} for {detail['rater']}, to rate in the browser."
    if "update" in detail:
        return f"Wrote update {detail['update']} for {detail['rater']}."
    return f"Wrote the packet of {detail['rater']}."


def _browser(detail: Detail) -> str:
    return f"Chose the {'browser' if detail['on'] else 'app'} for {detail['rater'] or 'all raters'}."


def _ruling(detail: Detail) -> str:
    item = detail["item"]
    cause = (detail["cause"] or "").replace("_", " ")
    verbs = {"ambiguous": f"Decided that {item} is ambiguous.", "excluded": f"Decided to exclude {item}."}
    text = verbs.get(detail["outcome"], f"Decided {item}.")
    text += f" Case {detail['case']}, guideline version {detail['guideline']}."
    if cause:
        text += f" Cause: {cause}."
    return text


def _items(detail: Detail) -> str:
    items = detail["items"]
    return items[0] if len(items) == 1 else f"{count(len(items), 'item')} ({_shown(items)})"


def _export(detail: Detail) -> str:
    if detail["what"] == "report":
        return "Wrote the report."
    text = f"Exported {detail['what']}: {count(detail['rows'], 'row')}."
    options = [detail["question"]] if "question" in detail else []
    options += [name for name in ("wide", "history") if name in detail]
    if options:
        text += f" Options: {_shown(options)}."
    return text


def _erase(detail: Detail) -> str:
    amounts = [count(number, noun) for noun, number in detail["counts"].items() if number]
    return f"Erased on request: {', '.join(amounts)}."


def _give_cases(detail: Detail) -> str:
    cases = count(detail["cases"] if isinstance(detail["cases"], int) else len(detail["cases"]), "case")
    return f"Gave {cases} to {detail['expert']}." if detail["expert"] else f"Took back {cases} from their experts."


def _budget(detail: Detail) -> str:
    if detail["budget"] is None:
        return "Lifted the budget of cases."
    budget = count(detail["budget"], "case")
    return f"Set a budget of {budget}. Open: {detail['open']:,}. Merged: {detail['merged']:,}."


def _send_again(detail: Detail) -> str:
    text = f"Started a new round under guideline version {detail['guideline']}, with {detail['units']:,} to rate again."
    choice = {key: value for key, value in detail.items() if value and key not in ("units", "guideline", "reason")}
    return f"{text} {_generic_sentence('chosen_by', choice)}" if choice else text


def _with_judgments(detail: Detail) -> str:
    return f"with {count(detail['judgments'], 'judgment')} in"


def _set_and_removed(detail: Detail) -> str:
    sentences = []
    if names := [entry["name"] for entry in detail["entries"] if entry["text"] != ""]:
        sentences.append(f"Set {_shown(names)}.")
    if names := [entry["name"] for entry in detail["entries"] if entry["text"] == ""]:
        sentences.append(f"Removed {_shown(names)}.")
    return " ".join(sentences)


def _configure(detail: Detail) -> str:
    return f"Changed the configuration of {detail.get('system') or detail['rater']}. {_set_and_removed(detail)}"


def _look(detail: Detail) -> str:
    progress = _with_judgments(detail)
    if "export" in detail:
        return f"Results were hidden, so the export of {detail['export']} counts as an early look, {progress}."
    return f"Looked early at the results by system, {progress}."


def _close(detail: Detail) -> str:
    text = f"Closed the study, {_with_judgments(detail)}."
    if detail["undone"]:
        text += f" Still out: {count(detail['undone'], 'task')}."
    return text


def _hub_invite(detail: Detail) -> str:
    purpose = " to adjudicate" if detail["as_experts"] else ""
    return f"Invited {_shown(detail['raters'])}{purpose}."


def _set_aside(detail: Detail) -> str:
    text = f"Set {detail['rater']} aside."
    if "category" in detail:
        text += f" Category: {detail['category']}."
    return text


def _review_private(detail: Detail) -> str:
    masked = len(detail["mask"])
    accepted = len(detail["accept"])
    return f"Reviewed private data for releases. Masked: {masked:,}. Accepted: {accepted:,}."


_ACTIONS: dict[str, tuple[Topic, Callable[[Detail], str]]] = {
    "create": (Topic.SETTINGS, lambda _: "Made the study."),
    "settings": (Topic.SETTINGS, _settings),
    "change_questions": (Topic.SETTINGS, _change_questions),
    "add": (Topic.DATA, _add),
    "import": (Topic.DATA, _import),
    "guideline": (Topic.GUIDELINE, lambda detail: f"Published version {detail['version']} of the guideline."),
    "example": (Topic.GUIDELINE, lambda detail: f"Made the ruling on {detail['item']} a worked example."),
    "example_removed": (Topic.GUIDELINE, lambda detail: f"Removed the worked example of {detail['item']}."),
    "assign": (Topic.TASKS, _assign),
    "compare": (Topic.TASKS, _compare),
    "batch": (Topic.TASKS, _batch),
    "stop_placement": (Topic.TASKS, _stop_placement),
    "retire_system": (
        Topic.TASKS,
        lambda detail: f"Retired {detail['system']} from new work, with {count(detail['judgments'], 'judgment')} in.",
    ),
    "reinstate_system": (Topic.TASKS, lambda detail: f"Reinstated {detail['system']}."),
    "pilot": (Topic.TASKS, lambda detail: f"Began a pilot of {count(detail['size'], 'item')}."),
    "extend_sample": (Topic.TASKS, lambda detail: f"Extended the sample to {detail['size']} items."),
    "send_again": (Topic.TASKS, _send_again),
    "packet": (Topic.PACKETS, _packet),
    "browser": (Topic.PACKETS, _browser),
    "limits": (Topic.PACKETS, lambda _: "Changed the limits of packets."),
    "seal": (
        Topic.PACKETS,
        lambda detail: "Set the passphrase of packets." if detail["on"] else "Stopped sealing packets.",
    ),
    "collect": (Topic.PACKETS, _collect),
    "collect_copy": (Topic.PACKETS, _collect_copy),
    "hub_init": (Topic.PACKETS, lambda detail: f"Set up a hub at {detail['address']}."),
    "hub_set": (Topic.PACKETS, lambda detail: f"Changed the settings of the hub at {detail['address']}."),
    "hub_remove": (Topic.PACKETS, lambda detail: f"Stopped using the hub at {detail['address']}."),
    "hub_refusal": (
        Topic.PACKETS,
        lambda detail: f"Refused work of {detail['rater']} on {count(detail['tasks'], 'task')}.",
    ),
    "hub_invite": (Topic.RATERS, _hub_invite),
    "hub_revoke": (Topic.RATERS, lambda detail: f"Revoked the login of {_shown(detail['raters'])}."),
    "set_aside": (Topic.RATERS, _set_aside),
    "take_back": (Topic.RATERS, lambda detail: f"Took {detail['rater']} back."),
    "admit": (Topic.RATERS, lambda detail: f"Admitted {detail['rater']} without the pass mark."),
    "seats": (
        Topic.RATERS,
        lambda detail: f"Made {count(detail['seats'], 'seat')} and {count(detail['spares'], 'spare')}.",
    ),
    "stand_in": (
        Topic.RATERS,
        lambda detail: f"Let {detail['rater']} replace {_shown(detail['raters']) or 'a seat'}.",
    ),
    "name_seat": (Topic.RATERS, lambda detail: f"Changed the name that is noted for {detail['rater']}."),
    "split_seat": (Topic.RATERS, lambda detail: f"Split {detail['raters'][1]} off from {detail['raters'][0]}."),
    "keep_seat": (Topic.RATERS, lambda detail: f"Kept two copies of {detail['rater']} as one person's."),
    "ruling": (Topic.RULINGS, _ruling),
    "undo_ruling": (Topic.RULINGS, lambda detail: f"Undid the ruling of {detail['expert']} on {detail['item']}."),
    "escalated": (Topic.RULINGS, lambda detail: f"Sent {_items(detail)} to an expert."),
    "recalled": (Topic.RULINGS, lambda detail: f"Called {_items(detail)} back from the expert."),
    "give_cases": (Topic.RULINGS, _give_cases),
    "budget": (Topic.RULINGS, _budget),
    "gold": (Topic.RULINGS, lambda detail: f"Made the ruling on {detail['item']} gold."),
    "gold_taken_back": (Topic.RULINGS, lambda detail: f"The ruling on {detail['item']} is gold no longer."),
    "excluded": (Topic.EXCLUSIONS, lambda detail: f"Excluded {_items(detail)}."),
    "corrected": (Topic.DATA, correction_sentence.of_event),
    "included": (Topic.EXCLUSIONS, lambda detail: f"Took {_items(detail)} back in."),
    "remedy": (
        Topic.REMEDIES,
        lambda detail: f"Applied remedy {detail['number']} ({detail['remedy']}). {detail['finding']}",
    ),
    "undo_remedy": (Topic.REMEDIES, lambda detail: f"Undid remedy {detail['of']}."),
    "review_private": (Topic.REMEDIES, _review_private),
    "facts": (Topic.PROTOCOL, lambda detail: f"Changed the study details. {_set_and_removed(detail)}"),
    "configure_system": (Topic.PROTOCOL, _configure),
    "freeze": (
        Topic.PROTOCOL,
        lambda detail: f"Froze the protocol, {_with_judgments(detail)}. Fingerprint: {detail['fingerprint']}",
    ),
    "hide_results": (Topic.PROTOCOL, lambda detail: f"Hid the results by system, {_with_judgments(detail)}."),
    "look": (Topic.PROTOCOL, _look),
    "close": (Topic.PROTOCOL, _close),
    "reopen": (Topic.PROTOCOL, lambda detail: f"Reopened the study, {_with_judgments(detail)}."),
    "export": (Topic.EXPORTS, _export),
    "release": (
        Topic.EXPORTS,
        lambda detail: f"Released version {detail['version']}: {count(detail['size'], 'item')}.",
    ),
    "restore": (Topic.OTHER, lambda detail: f"Restored the study from the backup {detail['backup']}."),
    "erase": (Topic.ERASURES, _erase),
    "allow": (Topic.ERASURES, lambda _: "Allowed an erased name or id to come in again."),
}


def _generic_sentence(action: str, detail: Detail) -> str:
    """Word an action that has no sentence of its own, by listing its details."""
    title = action.replace("_", " ").capitalize()
    details = "; ".join(
        f"{key.replace('_', ' ')} {_shown(value)}" for key, value in detail.items() if value not in (None, "", [])
    )
    return ": ".join(filter(None, [title, details])) + "."


def describe(action: str, detail: Detail) -> tuple[Topic, str]:
    """Return an action's topic and its sentence."""
    kind, sentence = _ACTIONS.get(action, (Topic.OTHER, None))
    try:
        text = sentence and sentence(detail)
    except (LookupError, TypeError, ValueError):  # Another version wrote it, with other details.
        text = None
    if text is None:
        return kind, _generic_sentence(action, detail)
    if reason := detail.get("reason"):
        text += f" The reason: {reason}"
    if path := detail.get("path"):
        text += f" The folder: {path}" if action == "release" else f" The file: {path}"
    return kind, text
