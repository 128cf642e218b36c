"""One image's way through a network, in the float model: PNGs of what each stage makes of it."""

import numpy as np

from snnhw.ir.arrays import Images
from snnhw.ir.encoders.filter import FilterEncoder
from snnhw.ir.graph import lower
from snnhw.ir.state import as_fixed, as_float, tables
from snnhw.model.encoders.filter import filter_images
from snnhw.model.file import Model
from snnhw.model.floating.backend import FloatBackend
from snnhw.model.floating.encoders.filter import firing_times
from snnhw.model.floating.retina import responses
from snnhw.report.figures import ALERT, FAINT, INK, new_figure, png
from snnhw.spec.network import Network
from snnhw.spec.plasticity import Stdp


def filtered_image(network: Network, image: Images) -> bytes:
    graph, images = lower(network), image[None].copy()
    if isinstance(encoder := graph.encoder, FilterEncoder):
        filtered = filter_images(images, encoder.kernel)[0]
        coded = abs(filtered) if encoder.channels == 2 else filtered
        times = firing_times(encoder, coded[None])[0]
    else:  # Of the retina's finest scale.
        filtered, times = 255 * responses(images, 1).reshape(image.shape), np.full(image.shape, -1)
        _, step, cell = FloatBackend(graph).encode(images).rows().T
        times.flat[cell[cell < 2 * image.size] // 2] = step[cell < 2 * image.size]
    when = "Period" if encoder.output.periodic else "Firing time"
    panels = {
        "Pixels": (image, "gray"),
        "Filtered, over the peak": (filtered / max(filtered.max(), 1), "gray"),
        f"{when} in steps (white: silent)": (np.ma.masked_less(times, 0), "viridis"),
    }
    figure = new_figure(11, 3.3)
    for axes, (title, (values, colours)) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        figure.colorbar(axes.imshow(values, cmap=colours), ax=axes)
        axes.set(title=title, xticks=[], yticks=[])
    return png(figure)


def raster(model: Model, image: Images) -> bytes:
    backend = _backend(model)
    trace, steps = backend.trace(image[None], None), model.graph.layers[0].steps
    figure = new_figure(9, 5.5 + 1.2 * len(trace.layers))
    ratios = [4, 1.5, *[1.2] * len(trace.layers)]
    inputs, counts, *layers = figure.subplots(len(ratios), sharex=True, height_ratios=ratios)

    _, step, source = trace.input_spikes.T
    inputs.scatter(step, source, s=1.5, color=INK, linewidths=0)
    inputs.set(
        title="Spikes for one image", ylabel="Input", ylim=(model.graph.layers[0].inputs, -1)
    )
    per_step = np.bincount(step, minlength=steps)
    counts.bar(range(steps), per_step, width=1, color=INK)
    counts.axhline(per_step.mean(), color=ALERT, label=f"Mean, {per_step.mean():.1f}")
    counts.set(ylabel="Input spikes")
    counts.legend(loc="upper left")
    for number, (axes, layer) in enumerate(zip(layers, trace.layers, strict=True)):
        neurons = model.network.layers[number].neurons
        axes.scatter(*layer.spikes[:, 1:].T, s=14, color=INK, clip_on=False)
        axes.set(ylabel=f"Layer {number}", ylim=(neurons, -1))
    layers[-1].set(xlabel="Step", xlim=(-1, steps))
    return png(figure)


def stdp_curve(network: Network) -> bytes:
    rule = network.layers[0].plasticity
    assert isinstance(rule, Stdp)
    graph = lower(network)
    table = as_float(graph, as_fixed(graph, tables(graph, 0)))["layer0.table"][0, :-1]
    lags = np.linspace(0, rule.window, 200)
    figure = new_figure(7, 4)
    axes = figure.subplots()
    axes.axhline(0, color=FAINT)
    axes.plot(-lags, -rule.rate * rule.a_minus * np.exp(-lags / rule.tau_minus), color=INK)
    axes.plot(
        lags, rule.rate * rule.a_plus * np.exp(-lags / rule.tau_plus), color=INK, label="Equation"
    )
    axes.plot(
        range(-rule.window, rule.window + 1),
        table,
        "o",
        color=ALERT,
        ms=4,
        label="The chip's table",
    )
    axes.set(
        title="STDP in the first layer",
        xlabel="t_post - t_pre, in steps",
        ylabel="Weight change, before bounds",
    )
    axes.legend()
    return png(figure)


def potentials(models: dict[str, Model], image: Images) -> bytes:
    """For each model, the first layer until it stops."""
    figure = new_figure(9, 2.6 * len(models))
    for axes, (name, model) in zip(
        figure.subplots(len(models), squeeze=False)[:, 0], models.items(), strict=True
    ):
        backend = _backend(model)
        layer = backend.trace(image[None], None).layers[0]
        values = layer.potentials[:, 2:]
        _, step, neuron = layer.spikes.T
        if model.network.layers[0].refractory is None:  # After its only spike a neuron is idle.
            for spike in range(len(step)):
                values[step[spike] + 1 :, neuron[spike]] = np.nan
        axes.plot(values, color=FAINT, linewidth=0.6, marker="." if len(values) == 1 else "")
        axes.plot(step, values[step, neuron], "o", color=INK, ms=4, label=f"Spikes: {len(step)}")
        threshold = backend.thresholds(model.graph.layers[0], backend.encode(image[None])).item()
        offsets = ", before offsets" * bool(model.network.layers[0].homeostasis)
        axes.axhline(threshold, color=ALERT, label=f"Threshold{offsets}")
        axes.set(title=name.capitalize(), xlabel="Step", ylabel="Potential")
        axes.locator_params(axis="x", integer=True)
        axes.legend(loc="lower right")
    return png(figure)


def _backend(model: Model) -> FloatBackend:
    backend = FloatBackend(model.graph)
    backend.load(model.state)
    return backend
