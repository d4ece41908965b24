"""Takes followers' answers. A class answers all at once, so those that arrive while the store is
being written wait and share the next transaction. Each is acknowledged only once it is stored."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256

from app.errors import ConflictError, NotFoundError, RefusalError
from app.sharing.classroom.frame import Frame
from app.sharing.questions.poll import Answer
from app.store.answers import AnswerStore, StoredAnswer


@dataclass
class _Ballot:
    question: str
    voter: str
    answer: Answer
    refusal: Exception | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class BallotBox:
    def __init__(self, store: AnswerStore) -> None:
        self._store = store
        self._waiting: dict[str, list[_Ballot]] = {}  # by room, for as long as it has a writer
        self._writers: set[asyncio.Task[None]] = set()

    async def cast(self, code: str, question: str, browser: str, answer: Answer) -> None:
        ballot = _Ballot(question, _voter(code, question, browser), answer)
        if code not in self._waiting:
            writer = asyncio.create_task(self._write(code))
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        self._waiting.setdefault(code, []).append(ballot)
        await ballot.settled.wait()
        if ballot.refusal:
            raise ballot.refusal

    async def answer_of(self, code: str, question: str, browser: str) -> str | None:
        voter = _voter(code, question, browser)
        return await asyncio.to_thread(self._store.answer_of, code, question, voter)

    async def _write(self, code: str) -> None:
        while batch := self._waiting[code]:
            self._waiting[code] = []
            try:
                await asyncio.to_thread(self._record, code, batch)
            except Exception as error:  # each follower's request raises it
                for ballot in batch:
                    ballot.refusal = error
            for ballot in batch:
                ballot.settled.set()
        del self._waiting[code]

    def _record(self, code: str, batch: list[_Ballot]) -> None:
        self._store.record(code, lambda frame: _accepted(frame, batch))


def _accepted(frame: bytes | None, batch: list[_Ballot]) -> Iterator[StoredAnswer]:
    poll = Frame.decode(frame).poll if frame else None
    for ballot in batch:
        try:
            if frame is None:
                raise NotFoundError("The room has ended.")
            if not poll or poll.id != ballot.question or not poll.is_open:
                raise ConflictError("This question is closed, so the answer was not counted.")
            yield StoredAnswer(poll.id, ballot.voter, poll.spell(ballot.answer))
        except RefusalError as refusal:
            ballot.refusal = refusal


def _voter(code: str, question: str, browser: str) -> str:
    """It differs for each question, so the store cannot tell which answers are one person's."""
    return sha256(f"{code} {question} {browser}".encode()).hexdigest()[:32]
