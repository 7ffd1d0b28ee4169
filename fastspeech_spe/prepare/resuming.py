"""A run that has begun keeps its prepared corpus, unless it is given another."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.corpus.unsegmented import RECORD, SEGMENTS, needs_segmenting
from fastspeech_spe.errors import UserError
from fastspeech_spe.prepare.request import (
    Request,
    audio_digests,
    lost_clips,
    provenance,
    staleness,
)
from fastspeech_spe.progress import note
from fastspeech_spe.store import Store, is_store


def find_store(fingerprint: str, *folders: Path | None) -> Store | None:
    for folder in folders:
        with suppress(UserError):  # it is damaged
            if folder and is_store(folder) and (store := Store(folder)).fingerprint == fingerprint:
                return store
    return None


def check_same_corpus(store: Store, named: Path, columns: str, run: Path) -> None:
    """Refuse unless `named` is `store`, or has all its clips. Say so if `store` is out of date."""
    if (
        (store.folder / SEGMENTS / RECORD).is_file()
        and not is_store(named)
        and needs_segmenting(named)
    ):
        from fastspeech_spe.segment.sources import check_same_sources

        check_same_sources(named, store.folder / SEGMENTS, run)
        named = store.folder
    own = Request.of(store.folder) or Request(str(named))
    request = Request.of(named) or replace(own, corpus=str(named), columns=columns or own.columns)
    try:
        listing = list_corpus(Path(request.corpus), request.columns)
    except (UserError, OSError):
        if not is_store(named):
            raise
        listing = None
    reason = "what it was made from is not all at hand"
    with suppress(UserError):
        reason = staleness(store, provenance(request, listing)) if listing else reason
    if not reason:
        return
    if named.resolve() != store.folder.resolve():
        lost = lost_clips(store, listing, audio_digests(listing)) if listing else []
        moved = {"corpus": own.corpus, "columns": own.columns} if listing else {}
        if lost or replace(request, inherited=own.inherited, **moved) != own:
            how = "it was prepared from other files or settings"
            if lost:
                how = f"{len(lost):,} of the run's clips are gone or differ, such as {lost[0]}"
            raise UserError(
                f"{run} was trained on another corpus than {named} is now: {how}. "
                f"Choose another folder, or name {store.folder} to go on as before."
            )
    note(f"Going on with the clips in {store.folder}, as the run began, although {reason}.")
