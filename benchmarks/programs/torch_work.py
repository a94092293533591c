"""An ordinary PyTorch program: a product by cuBLAS, and some steps of training, in NVTX ranges."""

import json

import torch  # type: ignore[import-not-found, unused-ignore]

WIDTH = 2048
STEPS = 20
RATE = 0.01
nvtx = torch.cuda.nvtx

torch.manual_seed(0)
with nvtx.range("set-up"):
    layers = [torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH)]
    model = torch.nn.Sequential(*layers).cuda()
    inputs = torch.randn(WIDTH, WIDTH, device="cuda")
with nvtx.range("matmul"):
    wanted = inputs @ inputs / WIDTH
    torch.cuda.synchronize()

for _ in range(STEPS):
    with nvtx.range("step"):
        with nvtx.range("forward"):
            loss = torch.nn.functional.mse_loss(model(inputs), wanted)
        with nvtx.range("backward"):
            loss.backward()
        with nvtx.range("update"), torch.no_grad():
            for weights in model.parameters():
                weights.sub_(weights.grad, alpha=RATE)
            model.zero_grad()
        last_loss = loss.item()
print(json.dumps({"version": f"PyTorch {torch.__version__}", "loss": last_loss}))
