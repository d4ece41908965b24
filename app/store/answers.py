"""Followers' answers in the store. They go when their room does."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sqlalchemy import func, select

from app.errors import StoreFullError
from app.store.database import Database
from app.store.tables import answers, rooms

MOST_IN_A_ROOM = 100_000


class StoredAnswer(NamedTuple):
    question: str
    voter: str
    answer: str


class AnswerStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, code: str, accept: Callable[[bytes | None], Iterable[StoredAnswer]]) -> None:
        """Store what `accept` makes of the room's frame. A voter's later answer replaces the last.

        The room cannot advance meanwhile, so no answer lands after its question is revealed.
        """
        frame = select(rooms.c.frame).where(rooms.c.code == code).with_for_update(read=True)
        stored = select(func.count()).select_from(answers).where(answers.c.code == code)
        with self._database.writing() as connection:
            latest = {each[:2]: each for each in accept(connection.scalar(frame))}
            if not latest:
                return
            if (connection.scalar(stored) or 0) >= MOST_IN_A_ROOM:
                raise StoreFullError(f"This room has {MOST_IN_A_ROOM:,} answers, the most it can.")
            insert = self._database.insert(answers)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=list(answers.primary_key),
                    set_={"answer": insert.excluded.answer},
                ),
                # One order, so that writers cannot deadlock.
                [{"code": code, **each._asdict()} for each in sorted(latest.values())],
            )

    def answer_of(self, code: str, question: str, voter: str) -> str | None:
        query = select(answers.c.answer).filter_by(code=code, question=question, voter=voter)
        with self._database.reading() as connection:
            found: str | None = connection.scalar(query)
        return found

    def counts(self, code: str, question: str) -> dict[str, int]:
        """How many gave each answer."""
        query = (
            select(answers.c.answer, func.count().label("given"))
            .where(answers.c.code == code, answers.c.question == question)
            .group_by(answers.c.answer)
        )
        with self._database.reading() as connection:
            return {row.answer: row.given for row in connection.execute(query)}
