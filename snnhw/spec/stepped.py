"""Which choices go together in a network whose layers have dynamics."""

from collections.abc import Sequence

from snnhw.spec.encoders.encoder import EncoderKeys
from snnhw.spec.encoders.stepped import Current, SteppedKeys
from snnhw.spec.layer import Layer
from snnhw.spec.neurons import FixedThreshold, NoInhibition, NoThreshold
from snnhw.spec.schema import DescriptionError


def check_stepped(encoder: EncoderKeys, layers: Sequence[Layer], classes: int | None) -> None:
    if not isinstance(encoder, SteppedKeys):
        rules = '"spikes", "frames", "rate" or "current"'
        raise DescriptionError("encoder.rule", f"must be {rules}, as a layer has dynamics")
    for number, layer in enumerate(layers):
        if refusal := _refusal(layer, layers[:number], last=number == len(layers) - 1):
            raise DescriptionError(f"layers[{number}].{refusal[0]}", refusal[1])
    if classes not in (None, neurons := layers[-1].neurons):
        raise DescriptionError(
            f"layers[{len(layers) - 1}].neurons",
            f"must be {classes}, one for each class, not {neurons}",
        )
    first = layers[0].dynamics
    if isinstance(encoder, Current) and encoder.hold and first and first.recurrent:
        raise DescriptionError("encoder.hold", "must be false, as the first layer is recurrent")


def _refusal(layer: Layer, earlier: Sequence[Layer], last: bool) -> tuple[str, str] | None:
    """A key of the layer, and what is wrong with it."""
    dynamics, patches, threshold = layer.dynamics, layer.convolution, layer.threshold
    rule = layer.plasticity
    if dynamics is None:
        return "dynamics", "must be given, as this encoder runs its layers step by step"
    for name, fits, wanted in (
        ("threshold.rule", isinstance(threshold, FixedThreshold | NoThreshold), '"fixed" or "off"'),
        ("inhibition.rule", isinstance(layer.inhibition, NoInhibition), '"off"'),
        ("plasticity.rule", not rule.learns or rule.takes_counts, '"off" or "count-reward"'),
        ("plasticity.spare_classes", not getattr(rule, "spare_classes", 0), "0"),
        ("homeostasis", not layer.homeostasis, "left out"),
        ("refractory", layer.refractory is None, "left out"),
        ("read_bits", layer.read_bits is None, "left out"),
        ("convolution.pool_stride", not patches or patches.pool_stride is None, "left out"),
        ("convolution.min_spikes", not patches or patches.min_spikes == 1, "1"),
    ):
        if not fits:
            return name, f"must be {wanted} in a layer with dynamics"
    if isinstance(threshold, NoThreshold):
        needs_spikes = {"threshold", "reset"} & set(dynamics.per_neuron) or dynamics.recurrent
        if needs_spikes or not last or dynamics.readout == "spikes":
            return "threshold.rule", 'is "off", but this layer is one that must fire'
    elif threshold.gain > dynamics.parameter_max:
        return "threshold.gain", f"must be at most dynamics.parameter_max, {dynamics.parameter_max}"
    after_dense = earlier and not earlier[-1].convolution
    if rule.learns and (dynamics.recurrent or not (last and after_dense)):
        return (
            "plasticity.rule",
            'must be "off": only a last, forward layer after a dense one learns',
        )
    if dynamics.readout and not last:
        return "dynamics.readout", "is only for the last layer"
    if patches and last:
        return "convolution", "is in the last layer: add a layer after it, to decide the class"
    if patches and dynamics.recurrent:
        return "dynamics.recurrent", "must be false in a convolution"
    if patches and earlier and not earlier[-1].convolution:
        return "convolution", "needs a map as its input, and the layer before it has no convolution"
    return None
