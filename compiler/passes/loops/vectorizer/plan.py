"""All that one group of iterations does, as nodes of a recipe. It holds for any target."""

from typing import NamedTuple

from compiler.passes.loops.vectorizer.reductions import gather
from compiler.passes.loops.vectorizer.shape import Shape, Stream
from compiler.passes.loops.vectorizer.widening import Node, Recipe


class Write(NamedTuple):
    """Lanes that the loop would not store get their old value back, unless `mask` has none set."""

    stream: Stream
    lanes: Node
    mask: Node | None


class Plan:
    """A group does all its loads, leaves if a lane ends the search, and then does its stores."""

    def __init__(self, shape: Shape) -> None:
        self.shape, recipe = shape, Recipe(shape)
        self.reductions = {phi: gather(phi, recipe) for phi in shape.carried}
        self.leaving = recipe.leaving()
        self.writes: list[Write] = []
        for stream in shape.streams:
            if stores := stream.stores:
                recipe.source, covers = stores[-1], shape.on_all_paths(stores)
                masks = [] if covers else [recipe.block_mask(store.block) for store in stores]
                lanes = recipe.contents(stream, stores, covers)
                self.writes.append(Write(stream, lanes, recipe.either(masks) if masks else None))
        self.nodes: dict[Node, None] = {}  # those that are needed, each after its operands
        self._need(self.leaving)
        self.delayed = {phi: recipe.value(phi, shape.lane_of(phi)) for phi in shape.delayed}
        for node in self.delayed.values():
            self._need(node)
        for write in self.writes:
            self._need(write.lanes)
            self._need(write.mask)
        for terms in self.reductions.values():
            for term in terms:
                self._need(term.lanes)

    def _need(self, node: Node | None) -> None:
        if node and node not in self.nodes:
            for arg in node.args:
                self._need(arg)
            self.nodes[node] = None
