import numpy as np
import pytest
import torch

from fastspeech_spe.config import MEL
from fastspeech_spe.export.layers import MatrixExcitation, TiledConv, UnfoldedConv
from fastspeech_spe.model.blocks import Conv
from fastspeech_spe.vocoders.excitation import BINS, Excitation


@pytest.mark.parametrize("kind", [UnfoldedConv, TiledConv])
@pytest.mark.parametrize("kernel", [1, 3, 5, 9])
def test_products_convolve_as_torch_does(kind, kernel):
    torch.manual_seed(kernel)
    conv = Conv(6, 5, kernel).requires_grad_(False)
    conv.bias.normal_()
    for shape in [*((rows, 6) for rows in range(1, 10)), (1, 30, 6)]:
        x = torch.randn(shape)
        torch.testing.assert_close(kind(conv)(x), conv(x), atol=2e-5, rtol=0)


@pytest.mark.parametrize("frames", [1, 7])
def test_two_stages_transform_as_the_fft_does(frames):
    torch.manual_seed(frames)
    ours, fft = MatrixExcitation(), Excitation()
    samples, spectrum = torch.randn(1, frames, 2 * MEL.hop), torch.randn(2, 1, frames, BINS)
    np.testing.assert_allclose(ours.transform(samples), fft.transform(samples), atol=1e-4)
    np.testing.assert_allclose(ours.inverse(*spectrum), fft.inverse(*spectrum), atol=1e-6)
