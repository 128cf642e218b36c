"""Running a retina without layers beside its golden model."""

from statistics import fmean

import numpy as np

from snnhw.flows import progress
from snnhw.flows.differences import first_mismatch
from snnhw.flows.lockstep import Lockstep, Verification, Window, cycles_around
from snnhw.flows.tracing import batches
from snnhw.hdl.retina.core import RetinaCore
from snnhw.model.golden.encoders import golden_retina
from snnhw.sim.bench import Waveform
from snnhw.sim.retina import RtlRetina


class RetinaLockstep(Lockstep):
    def compare(self, recording: Waveform | None) -> tuple[Verification, Window]:
        core = RetinaCore(self.model.graph, self.mapping)
        golden = golden_retina(core.retina.encoder)
        shown, intervals, mismatch, window = 0, [], None, (0, 0)
        with (
            self.simulate(core, recording) as bench,
            progress.bar("verify", len(self.images)) as bar,
        ):
            rtl = RtlRetina(core, bench, self.stall)
            for batch in batches(np.arange(len(self.images)), self.batch_size):
                timed = rtl.trace(self.images[batch])
                mismatch = first_mismatch(golden.trace(self.images[batch]), timed.trace, shown)
                count = mismatch.image - shown + 1 if mismatch else len(batch)
                intervals += np.diff(timed.result_cycles).tolist()
                shown, window = shown + count, cycles_around(timed, count - 1)
                bar.update(count)
                if mismatch:
                    break
        cycles = fmean(intervals or [window[1] - window[0]])
        return Verification(shown, 0, cycles, None, mismatch), window
