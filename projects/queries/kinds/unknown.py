"""Stands in for a stored query of a kind that this version lacks, so that it can be listed and its run can end."""

from harvester.common.kinds import UnknownKind
from projects.queries.seeds import FindEngine, Seed


class UnknownSeed(Seed):
    problem: str

    def starting_addresses(self) -> list[str]:
        raise UnknownKind(self.problem)

    def describe(self) -> str:
        return self.problem

    def require_usable(self, find_engine: FindEngine) -> None:
        raise UnknownKind(self.problem)
