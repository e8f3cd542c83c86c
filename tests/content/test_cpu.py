import pytest


def test_pytorchs_private_operators_still_compute_a_linear_layer():
    import torch

    from recsys_dagster.content.cpu import OneDnnLinear, use_onednn

    if not torch.backends.mkldnn.is_available():
        pytest.skip("this build of PyTorch has no oneDNN")
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(24, 16), torch.nn.Linear(16, 8, bias=False))
    rows = torch.randn(3, 5, 24)
    with torch.inference_mode():
        expected = model(rows)
        use_onednn(model)
        assert [type(layer) for layer in model] == [OneDnnLinear] * 2
        torch.testing.assert_close(model(rows), expected)
