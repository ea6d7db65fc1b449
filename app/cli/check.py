"""`ebbscope check`: lists what is wrong with a store, and fixes or dismisses it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from ebbscope.app.export.records import Record, head_record
from ebbscope.app.services.finding_choice import ListedFinding, choose_findings, failing_findings, list_findings
from ebbscope.app.services.fixes import check_runner_of, plan_fixes
from ebbscope.app.services.sentence_model import VARIABLE, load_model, with_similar_pairs
from ebbscope.app.services.session import Session
from ebbscope.models.core import secrets
from ebbscope.models.core.errors import CheckFailed
from ebbscope.models.core.plan import Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.findings.checks import journal_secrets
from ebbscope.models.findings.dismissals import plan_dismissal, plan_reopening
from ebbscope.models.findings.results import CheckResults

from .actions import apply_and_print
from .command import add_apply, add_time, on_store
from .store_access import read_with_warnings, time_of
from .terminal import is_closed_pipe, print_json, print_note, print_warning, say, say_fitted

_MAX_LISTED = 10
_MAX_IDS = 4
_SIGNS = {"danger": "!!", "warn": "!", "info": "·"}


def _record(listed: ListedFinding) -> Record:
    finding = listed.entry.finding
    return {
        "id": listed.id,
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.title,
        "why": finding.why,
        "ids": listed.item_ids,
        "mend": finding.fix.title if finding.fix else None,
        "mend_in_bulk": finding.has_bulk_fix,
        "dismissed": listed.entry.is_dismissed,
        **({"places": finding.places} if finding.places else {}),
        **({"similarity": round(finding.similarity, 3)} if finding.similarity else {}),
    }


def _details(listed: ListedFinding) -> Iterator[str]:
    finding, item_ids = listed.entry.finding, listed.item_ids
    yield from (one_line(place, 600) for place in finding.places)
    if item_ids:
        more = f" and {len(item_ids) - _MAX_IDS:,} more" if len(item_ids) > _MAX_IDS else ""
        yield f"Items: {one_line(' '.join(map(secrets.note_id, item_ids[:_MAX_IDS])))}{more}"
    if finding.fix:
        alone = f" (only with --mend {listed.id})" if finding.fix.only_alone else ""
        yield f"Fix: {finding.fix.title}{alone}"
    if finding.code == journal_secrets.CODE:
        yield "Fix: `ebbscope purge STORE`"


def _print_group(listed: Sequence[ListedFinding], lists_all: bool) -> None:
    group, shown = listed[0].group, listed if lists_all else listed[:_MAX_LISTED]
    say(f"{_SIGNS[group.severity]} {group.title} ({len(listed):,}) [{group.code}]")
    why = ""
    for found in shown:
        finding, dismissed = found.entry.finding, "(dismissed) " if found.entry.is_dismissed else ""
        say_fitted(f"  {found.id}  {dismissed}{one_line(finding.title, 400)}")
        if finding.why != why:
            why = finding.why
            say(f"      {why}")
        for line in _details(found):
            say(f"      {line}")
    if len(shown) < len(listed):
        say(f"  … and {len(listed) - len(shown):,} more, which --all lists.")
    say()


def _print(results: CheckResults, listed: Sequence[ListedFinding], lists_all: bool) -> None:
    for _, of_group in groupby(listed, lambda found: found.group.code):
        _print_group(list(of_group), lists_all)
    dismissed = sum(entry.is_dismissed for entry in results.entries)
    count = len(results.entries) - dismissed
    summary = [f"{counted(count, 'finding')}." if count else "No problems were found."]
    if dismissed:
        summary.append(f"{dismissed:,} dismissed{'' if lists_all else ', which --all lists'}.")
    if any(found.entry.finding.fix for found in listed):
        summary.append("To preview a fix, add --mend with a finding's id, a code in [brackets], or all.")
    say(" ".join(summary))


def _plan(session: Session, results: CheckResults, arguments: Namespace, at: int, progress: Progress) -> Plan:
    entries, is_single = choose_findings(session, results, arguments.mend or arguments.dismiss or arguments.reopen)
    if arguments.reopen:
        return plan_reopening(session.marks, entries, at)
    if arguments.dismiss:
        return plan_dismissal(session.store, results.snapshot, session.marks, entries, at)
    findings = [entry.finding for entry in entries if not entry.is_dismissed]
    if dismissed := len(entries) - len(findings):
        print_note(f"Left out: {counted(dismissed, 'dismissed finding')}.")
    return plan_fixes(session, results.snapshot, findings, at, progress, is_single)


def run_check(session: Session, arguments: Namespace, progress: Progress) -> None:
    at = time_of(arguments)
    encoder = load_model(progress, arguments.model, arguments.allow_download) if arguments.similar else None
    results = check_runner_of(session).run(read_with_warnings(session, at, progress), at, progress)
    if encoder:
        results = with_similar_pairs(session, results, encoder, progress)
    for warning in results.warnings:
        print_warning(warning)
    if arguments.mend or arguments.dismiss or arguments.reopen:
        apply_and_print(session, _plan(session, results, arguments, at, progress), arguments, progress)
        return
    failing = failing_findings(session, results, arguments.fail_on or ())
    try:
        _report(session, results, arguments, at)
    except OSError as error:  # `check --fail-on … | head` must still fail
        if not (failing and is_closed_pipe(error)):
            raise
    if failing:
        codes = ", ".join(dict.fromkeys(finding.code for finding in failing))
        raise CheckFailed(f"The check failed, because of {counted(len(failing), 'finding')}: {codes}.")


def _report(session: Session, results: CheckResults, arguments: Namespace, at: int) -> None:
    listed = list_findings(session, results, arguments.all)
    if arguments.json:
        warnings = (*results.snapshot.problems, *results.warnings)
        print_json(
            head_record(session, results.snapshot, at) | {"warnings": warnings, "findings": map(_record, listed)}
        )
    else:
        _print(results, listed, arguments.all)
    if not secrets.active_masking().has_masked and any(secrets.MASK in found.entry.finding.title for found in listed):
        print_note("Keys and passwords in findings are always masked. `ebbscope show STORE ID --reveal` shows one.")


def declare(parser: ArgumentParser) -> None:
    add_time(parser)
    parser.add_argument("--all", action="store_true", help="list every finding, the dismissed ones too")
    parser.add_argument("--similar", action="store_true", help="also find pairs that are close in meaning")
    parser.add_argument(
        "--allow-download", action="store_true", help="let --similar download its model (24 MB) if that is missing"
    )
    about = f"use the sentence model in this folder for --similar; ${VARIABLE} names one for every command"
    parser.add_argument("--model", metavar="FOLDER", type=Path, help=about)
    verbs = parser.add_mutually_exclusive_group()
    for verb, about in (("mend", "fix"), ("dismiss", "hide"), ("reopen", "stop hiding")):
        about = f"{about} the findings with this code or id, or `all`; can be repeated"
        verbs.add_argument(f"--{verb}", metavar="WHICH", action="append", help=about)
    verbs.add_argument(
        "--fail-on",
        metavar="CODE|SEVERITY",
        action="extend",
        type=lambda names: [name.strip().lower() for name in names.split(",")],
        help="exit with status 3 if a finding has this code, or this severity (danger, warn, info) or a higher one; "
        "can be repeated, or list several with commas",
    )
    add_apply(parser)


def usage_error(arguments: Namespace) -> str:
    if (arguments.allow_download or arguments.model) and not arguments.similar:
        return "--allow-download and --model need --similar"
    has_verb = arguments.mend or arguments.dismiss or arguments.reopen
    return "--apply needs --mend, --dismiss or --reopen" if arguments.apply and not has_verb else ""


COMMANDS = {"check": on_store(run_check, declare, usage_error)}
