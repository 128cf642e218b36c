"""Giving the last layer of an imported network a learning rule."""

from dataclasses import replace

import numpy as np

from snnhw.data.dataset import Split
from snnhw.flows.training_record import spread
from snnhw.ir.field import deployed, register_name
from snnhw.ir.graph import lower
from snnhw.ir.state import as_float, initial_state
from snnhw.model.file import Model
from snnhw.model.golden.backend import GoldenBackend
from snnhw.spec.errors import InputError
from snnhw.spec.plasticity import UNITS, CountReward
from snnhw.spec.schema import DescriptionError

FITTED_SAMPLES = 200
STEP = 0.03  # For an input with the typical count, as a share of the weights' standard deviation.
MARGIN = 0.5  # Of the median lead.


def with_rule(model: Model, samples: Split) -> Model:
    """With `count-reward`, scaled to its weights and to these samples. It answers as before."""
    graph, (*hidden, last) = model.graph, model.network.layers
    golden = GoldenBackend(graph)
    golden.load(model.state)
    leads, spikes, fired = [], 0, 0
    for batch in golden.batches(spread(samples, FITTED_SAMPLES).images, None):
        pairs = batch.last.inputs.rows()[:, ::2]
        spikes, fired = spikes + len(pairs), fired + len(np.unique(pairs, axis=0))
        leads += batch.decisions.lead.tolist()
    lead_per_spike = np.median(leads) * len(leads) / max(spikes, 1)
    weights = graph.layers[-1].weights
    deviation = as_float(graph, model.state)[register_name(graph, "weights")].std()
    rule = CountReward(
        a_plus=min(float(STEP * deviation), 1),
        margin=min(max(float(MARGIN * lead_per_spike / weights.scale), 1 / weights.fine_scale), 1),
        count_unit=min(UNITS, key=lambda unit: abs(unit - spikes / max(fired, 1))),
        dropout=0,
        field_rate=1,
    )
    try:
        network = replace(model.network, layers=(*hidden, replace(last, plasticity=rule)))
    except DescriptionError:
        raise InputError(
            "an imported network's last layer learns only if it is not recurrent, and follows a "
            "dense layer"
        ) from None
    state = initial_state(graph := lower(network)) | model.state
    state[register_name(graph, "unused")] += graph.readout.classes  # Nothing is to be imprinted.
    return replace(model, network=network, state=state | deployed(graph, state))
