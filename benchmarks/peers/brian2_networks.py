"""Two of our learning layers, written for Brian2."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import brian2 as b2
import numpy as np

import snnhw
from snnhw.model.floating.backend import FloatBackend
from snnhw.model.spikes import SpikeTrains
from snnhw.spec.neurons import Winners

DT = b2.ms

# It warns that the order of events matters to JUDGE. That order is ours: of equals the first wins.
b2.BrianLogger.suppress_hierarchy("brian2.codegen.generators")

NEURON = """
theta : 1
threshold = thresholds(t) : 1 (shared, constant over dt)
winner : integer (linked)
spike_step : integer
"""
LEAKY = "dv/dt = (retention - 1) * v / tick : 1"
LAST_STEP = "t_in_timesteps % steps == steps - 1"
# Of the neurons that cross in one step, the highest wins.
JUDGE = """
better = int(v_pre - theta_pre > lead_post)
winner_post += better * (i - winner_post)
lead_post += better * (v_pre - theta_pre - lead_post)
"""
NEXT_IMAGE = """
theta = clip(theta + rise * int(i == winner), 0, offset_max)
theta = clip(theta - fall * int(i == t_in_timesteps // steps % N), 0, offset_max)
v = 0
"""
# For the winner, after the image. `age` is in steps since the input last fired.
RULE = """
silent = int(age > steps - 0.5)
lag = age - (t_in_timesteps - spike_step_post)
gain = (1 - silent) * int(lag > -0.5) * a_plus * exp(-lag / tau_plus)
w += (gain * (w_max - w) - silent * a_silent * (w - w_min)) / (2 * w_max)
"""


def with_traces(pixels: b2.Group, neurons: b2.Group, _: b2.Group) -> list[b2.BrianObject]:
    """As Brian2's manual writes STDP: each synapse has a trace, which only events update."""
    synapses = b2.Synapses(
        pixels,
        neurons,
        "w : 1\ndapre/dt = -apre / (tau_plus * tick) : 1 (event-driven)",
        on_pre="v_post += w\napre = 1",
        on_post="age = -tau_plus * log(clip(apre, 0.1, 1))" + RULE,
        on_event={"pre": "spike", "post": "won"},
    )
    synapses.connect()
    return [synapses]


def tuned(pixels: b2.Group, neurons: b2.Group, judge: b2.Group) -> list[b2.BrianObject]:
    """With our own shortcuts: one time for each input, and no spike goes on once a neuron won."""
    relay = b2.NeuronGroup(
        len(pixels),
        "heard_at : integer\nwinner : integer (linked)",
        threshold="heard_at == t_in_timesteps and winner < 0",
        reset="",
    )
    relay.heard_at, relay.winner = -1000, b2.linked_var(judge, "winner")
    relay.set_event_schedule("spike", "groups")
    wires = b2.Synapses(pixels, relay, on_pre="heard_at_post = t_in_timesteps")
    wires.connect(j="i")
    wires.pre.when = "before_groups"
    synapses = b2.Synapses(
        relay,
        neurons,
        "w : 1",
        on_pre="v_post += w",
        on_post="age = t_in_timesteps - heard_at_pre" + RULE,
        on_event={"pre": "spike", "post": "won"},
    )
    synapses.connect()
    return [synapses, relay, wires]


def two_sided(pixels: b2.Group, neurons: b2.Group, _: b2.Group) -> list[b2.BrianObject]:
    """The STDP of Brian2's manual, for the winner. After an image, silent inputs lose weight."""
    synapses = b2.Synapses(
        pixels,
        neurons,
        """w : 1
        dapre/dt = -apre / (tau_plus * tick) : 1 (event-driven)
        dapost/dt = -apost / (tau_minus * tick) : 1 (event-driven)""",
        on_pre="v_post += w\napre += a_plus\nw = clip(w - apost, w_min, w_max)",
        on_post={
            "post": "apost += a_minus\nw = clip(w + apre, w_min, w_max)",
            "forget": """w = clip(w - a_silent * int(apre == 0 and apost > 0), w_min, w_max)
            apre = 0
            apost = 0""",
        },
        on_event={"pre": "spike", "post": "crowned", "forget": "over"},
    )
    synapses.connect()
    synapses.forget.when = "end"
    return [synapses]


def paper_layer() -> snnhw.Network:
    """The first layer of `paper`, less what traces can't express: a window and soft bounds."""
    paper = snnhw.load_network("paper")
    rule = replace(paper.layers[0].plasticity, window=paper.encoder.steps, bounds="hard")
    return replace(paper, layers=(replace(paper.layers[0], plasticity=rule, inhibition=Winners()),))


class Setup(NamedTuple):
    network: Callable[[], snnhw.Network]
    synapses: Callable[[b2.Group, b2.Group, b2.Group], list[b2.BrianObject]]
    learns_on: dict[str, str]  # The event, and when it happens.
    images: int


UNSUPERVISED = partial(snnhw.load_network, "unsupervised")
AFTER_IMAGE = {"won": f"{LAST_STEP} and i == winner"}
AT_SPIKE = {"crowned": "spike_step == t_in_timesteps and i == winner"}
SETUPS = {
    "paper": Setup(paper_layer, two_sided, AT_SPIKE, 1000),
    "traces": Setup(UNSUPERVISED, with_traces, AFTER_IMAGE, 10_000),
    "tuned": Setup(UNSUPERVISED, tuned, AFTER_IMAGE, 10_000),
}


def constants(model: FloatBackend, spikes: SpikeTrains) -> dict[str, object]:
    layer, rule = model.graph.layers[0], model.graph.layers[0].rule.keys
    neuron = model.arithmetic(layer)
    return neuron._asdict() | {
        "retention": 1 - neuron.leak,
        "w_min": layer.weights.low.exact,
        "w_max": layer.weights.high.exact,
        "steps": layer.steps,
        "tick": DT,
        "thresholds": b2.TimedArray(model.thresholds(layer, spikes), layer.steps * DT),
        "a_plus": rule.rate * rule.a_plus,
        "a_minus": rule.rate * rule.a_minus,
        "tau_plus": rule.tau_plus,
        "tau_minus": rule.tau_minus,
        "a_silent": rule.silent,
    }


def simulate(setup: str, model: FloatBackend, spikes: SpikeTrains) -> b2.Synapses:
    """One `run` for all the images, with no monitor, and no pause between them."""
    weights, (image, step, source) = model.read_state()["layer0.weights"], spikes.rows().T
    steps, b2.defaultclock.dt = model.graph.layers[0].steps, DT
    times = (image * steps + step) * DT
    pixels = b2.SpikeGeneratorGroup(weights.shape[1], source, times, when="start")
    judge = b2.NeuronGroup(1, "winner : integer\nlead : 1")
    judge.run_regularly("winner = -1\nlead = 0", dt=steps * DT, when="before_start")
    neurons = b2.NeuronGroup(
        len(weights),
        NEURON + (LEAKY if model.graph.layers[0].neurons.leak else "v : 1"),
        method="euler",
        threshold="winner < 0 and v - theta > threshold",
        reset="spike_step = t_in_timesteps",
        events=SETUPS[setup].learns_on | {"over": LAST_STEP},
    )
    neurons.winner = b2.linked_var(judge, "winner")
    neurons.set_event_schedule(*SETUPS[setup].learns_on, "after_resets")
    neurons.run_on_event("over", NEXT_IMAGE, when="end")
    rivalry = b2.Synapses(neurons, judge, on_pre=JUDGE)
    rivalry.connect()
    synapses, *others = SETUPS[setup].synapses(pixels, neurons, judge)
    synapses.w = weights.T.ravel()
    synapses.pre.when = "before_thresholds"  # An input counts in its own step.
    synapses.post.when = "before_end"

    whole = b2.Network(pixels, judge, neurons, rivalry, synapses, *others)
    whole.run(len(spikes.starts) * steps * DT, namespace=constants(model, spikes))
    return synapses


def weights_of(synapses: b2.Synapses) -> np.ndarray:
    return synapses.w[:].reshape(len(synapses.source), -1).T
