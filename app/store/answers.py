"""Followers' answers in the store. They go when their room does."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from app.errors import StoreFullError
from app.store.database import Database
from app.store.tables import answer_sizes, answers, rooms

_ROOM_SHARE = 16  # one room may take this part of the space, so that it cannot stop the others


class StoredAnswer(NamedTuple):
    question: str
    voter: str
    answer: str

    @property
    def size(self) -> int:
        return len("".join(self).encode())


class AnswerStore:
    def __init__(self, database: Database, capacity: int) -> None:
        self._database, self._capacity = database, capacity

    def record(self, code: str, accept: Callable[[bytes | None], Iterable[StoredAnswer]]) -> None:
        """Store what `accept` makes of the room's frame. A voter's later answer replaces the last.

        The room cannot advance meanwhile, so no answer lands after its question is revealed.
        """
        frame = select(rooms.c.frame).where(rooms.c.code == code).with_for_update(read=True)
        with self._database.writing() as connection:
            latest = {each[:2]: each for each in accept(connection.scalar(frame))}
            if not latest:
                return
            self._make_space(connection, code, latest)
            insert = self._database.insert(answers)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=list(answers.primary_key),
                    set_={"answer": insert.excluded.answer},
                ),
                [{"code": code, **each._asdict()} for each in latest.values()],
            )

    def _make_space(
        self, connection: Connection, code: str, latest: dict[tuple[str, str], StoredAnswer]
    ) -> None:
        questions, voters = map(set, zip(*latest, strict=True))
        earlier = select(answers.c.question, answers.c.voter, answers.c.answer).where(
            answers.c.code == code, answers.c.question.in_(questions), answers.c.voter.in_(voters)
        )
        replaced = (StoredAnswer(*row) for row in connection.execute(earlier) if row[:2] in latest)
        growth = sum(each.size for each in latest.values()) - sum(each.size for each in replaced)
        # This locks the room's row of sizes, so its writers take turns from here on.
        grow = (
            update(answer_sizes)
            .where(answer_sizes.c.code == code)
            .values(size=answer_sizes.c.size + growth)
            .returning(answer_sizes.c.size)
        )
        if (size := connection.scalar(grow)) is None:
            first = self._database.insert(answer_sizes).on_conflict_do_nothing()
            connection.execute(first, {"code": code, "size": 0})
            size = connection.execute(grow).scalar_one()
        total = int(connection.scalar(select(func.sum(answer_sizes.c.size))) or 0)
        if growth > 0 and (total > self._capacity or size > self._capacity // _ROOM_SHARE):
            raise StoreFullError(
                f"There is no space for more answers: the limit `answer_store_bytes` is "
                f"{self._capacity:,}, and one room may take 1/{_ROOM_SHARE} of it.",
                "answer_store_bytes",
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
