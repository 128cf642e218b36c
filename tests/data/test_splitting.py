import numpy as np
import pytest

import snnhw
from snnhw.data.splitting import held_places


def hold_out(split, share, seed):
    return [split[places] for places in held_places(split, share, seed)]


def contents(split):
    return {image.tobytes() for image in split.images}


def test_a_share_of_each_class_is_held_out_in_a_mixed_order(sample):
    by_class = sample.train[np.argsort(sample.train.labels)][300:]
    rest, held = hold_out(by_class, 0.1, seed=3)
    assert np.bincount(held.labels).tolist() == [10] + [40] * 9
    assert len(rest) + len(held) == len(by_class)
    assert contents(rest) | contents(held) == contents(by_class)
    assert len(set(held.labels[:30])) > 6
    assert contents(hold_out(by_class, 0.1, seed=3)[1]) == contents(held)
    assert contents(hold_out(by_class, 0.1, seed=4)[1]) != contents(held)


def test_copies_stay_on_one_side(sample):
    rest, held = hold_out(sample.train[np.arange(600) % 200], 0.25, seed=0)
    assert not contents(rest) & contents(held)


def test_every_class_keeps_an_image_to_learn_from(sample):
    split = snnhw.Split(sample.train.images[:3], np.array([0, 1, 1]))
    assert sorted(hold_out(split, 0.9, seed=0)[0].labels) == [0, 1]
    with pytest.raises(snnhw.InputError, match="no class has two different samples"):
        hold_out(split[:2], 0.5, seed=0)
