"""Going back to where a value was written."""

from compiler.support.diagnostics import UsageError
from compiler.tools.debug.moves import Arrival
from compiler.tools.debug.run import Run
from compiler.tools.debug.states import LastWrite
from compiler.tools.debug.variables import Variables
from compiler.tools.debug.window import MOST_FRAMES, describe


def go_to_write(run: Run, variables: Variables, start: int, move: LastWrite) -> Arrival:
    """It ends before the row that wrote, so that the next step shows the write."""
    moment = run.moment(start, MOST_FRAMES)
    described = describe(variables, moment)
    frames = [
        (activation.step, frame)
        for activation, inlined in zip(moment.activations, described.frames, strict=True)
        for frame in inlined
    ]
    if move.frame >= len(frames):
        raise UsageError(f"there is no frame {move.frame} at step {start}")
    running, frame = frames[move.frame]
    if move.variable:
        known = (each for each in (*frame.variables[::-1], *described.globals))
        variable = next((each for each in known if each.name == move.variable), None)
        if variable is None:
            return Arrival(start, f"there is no variable `{move.variable}` here")
        if not variable.available:
            return Arrival(start, f"`{variable.name}` has no value here: {variable.text}")
        name = f"`{variable.name}`"
        steps = [
            *(run.last_store(range(at, at + size), start) for at, size in variable.memory),
            *(run.last_assignment(register, running) for register in variable.registers),
            *(run.last_definition(value, running) for value in variable.values),
        ]
        if not steps:
            what = "a constant" if variable.where == "constant" else "computed from other values"
            return Arrival(start, f"{name} is {what} here, so no row writes it")
    elif move.value is not None:
        name, steps = "that value", [run.last_definition(move.value, running)]
    elif move.register:
        name, steps = f"`{move.register}`", [run.last_assignment(move.register, running)]
    elif move.address:
        address = int(move.address, 16)
        name, steps = move.address, [run.last_store(range(address, address + move.size), start)]
    else:
        raise UsageError("name a `variable`, a `value`, a `register` or an `address` to go back to")
    found = [step for step in steps if step is not None]
    return Arrival(max(found)) if found else Arrival(start, f"no earlier step wrote {name}")
