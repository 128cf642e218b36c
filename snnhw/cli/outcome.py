"""What a command has to say, and the wording that several commands share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from snnhw.report.wording import (
    RESOURCE_NAMES,
    counted,
    held_back,
    outline,
    paths_run,
    split_noun,
    use_of_labels,
)
from snnhw.spec.classes import listed

if TYPE_CHECKING:
    from snnhw.flows.comparison import Comparison
    from snnhw.flows.hardware import Built
    from snnhw.flows.lockstep import Verification
    from snnhw.flows.training import Evaluation

Lines = list[tuple[str, object]]


@dataclass(frozen=True)
class Outcome:
    values: dict[str, Any]  # Printed with --json.
    lines: Lines  # Printed without.
    status: int = 0

    def text(self) -> str:
        width = max(len(title) for title, _ in self.lines)
        return "\n".join(f"{title:{width}}  {said}" for title, said in self.lines)


def accuracy(evaluation: "Evaluation") -> str:
    tested = counted(evaluation.images, split_noun("test", evaluation.noun))
    return f"{evaluation.accuracy:.2%} of {tested}"


def unsure(evaluation: "Evaluation") -> Outcome:
    values = {"held_back": evaluation.held_back, "sure_accuracy": evaluation.sure_accuracy}
    return Outcome(values, [("Unsure", held_back(evaluation))])


def low_recall(evaluation: "Evaluation") -> Lines:
    shares = [f"{share:.0%} for class {name}" for name, share in evaluation.low_recall.items()]
    return [("Low recall", listed(shares))] if shares else []


def compared(done: "Comparison") -> Outcome:
    agreement = f"the same class as float for {done.agreement:.1%}"
    return Outcome(
        {
            "float_accuracy": done.float_accuracy,
            "fixed_accuracy": done.fixed_accuracy,
            "agreement": done.agreement,
            "classes": done.dataset.classes,
            **unsure(done.fixed.test).values,
        },
        [
            ("Data", done.dataset.summary()),
            ("Network", outline(done.fixed.model.network)),
            ("Float", f"{accuracy(done.floating.test)}, {use_of_labels(done.fixed.model.network)}"),
            ("Fixed point", f"{done.fixed_accuracy:.2%}, and {agreement}"),
            *unsure(done.fixed.test).lines,
        ],
    )


def verified(title: str, done: "Verification") -> Lines:
    paths: Lines = [("Learning paths", paths_run(done.paths))] if done.paths else []
    if done.head_start:
        ahead = f"the golden model first learned from up to {done.head_start:,} samples on its own"
        paths.append(("Head start", ahead))
    if done.mismatch:
        return [(title, f"MISMATCH at {done.mismatch}"), ("Waveform", done.waveform), *paths]
    speed = f"{done.cycles_per_image:,.0f} cycles each"
    if done.stage_cycles:
        speed += f" (by stage: {', '.join(f'{cycles:,.0f}' for cycles in done.stage_cycles)})"
    equal = (
        f"equal to the golden model on {counted(done.images, f'simulated {done.noun}')}, {speed}"
    )
    return [(title, equal), *paths]


def built(done: "Built") -> Lines:
    used = [
        f"{count['used']:,} of {count['available']:,} {RESOURCE_NAMES[name]}"
        for name, count in done.resources.items()
        if count["used"]
    ]
    limit = f"a limit of {done.fmax_mhz:.1f} MHz after place and route"
    if done.lowered_from_mhz:
        limit += (
            f" (lowered from {done.lowered_from_mhz:g} MHz, to leave room for the PLL's jitter)"
        )
    return [
        ("Timing", f"met at {done.clock_mhz:g} MHz, with {limit}"),
        ("Resources", ", ".join(used)),
        ("Bitstream", done.bitstream),
    ]
