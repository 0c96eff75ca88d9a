"""Times a link query on a large graph, and Glacis's TransE beside PyKEEN's at equal MRR.

Run it from the repository's root: python bench/link/run.py WORK --data INTEL [--only query|transe]
It needs Go and pykeen. What it prepares in the folder WORK is used again by later runs.
"""

import argparse
import json
import resource
import subprocess
import time
from pathlib import Path


def pykeen_transe(work: Path, epochs: int, rate: float) -> tuple[float, float]:
    """Returns the seconds of training alone, and the filtered MRR over heads and tails."""
    import torch
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.models import TransE
    from pykeen.training import SLCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    data = json.loads((work / "data.json").read_text())
    train, validation, test = (
        torch.tensor([[t["From"], t["Relation"], t["To"]] for t in triples])
        for triples in (data["Train"]["All"], data["Validation"], data["Test"])
    )
    relations = int(torch.cat([train, validation, test])[:, 1].max()) + 1
    factory = CoreTriplesFactory(train, data["Train"]["Entities"], relations)
    model = TransE(triples_factory=factory, embedding_dim=100, scoring_fct_norm=2, random_seed=1)
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    loop = SLCWATrainingLoop(model=model, triples_factory=factory, optimizer=optimizer, automatic_memory_optimization=False)
    began = time.perf_counter()
    loop.train(triples_factory=factory, num_epochs=epochs, batch_size=1024, use_tqdm=False)
    seconds = time.perf_counter() - began
    known = [train, validation]
    result = RankBasedEvaluator().evaluate(model, test, batch_size=8, additional_filter_triples=known, use_tqdm=False)
    return seconds, result.get_metric("both.realistic.inverse_harmonic_mean_rank")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--data", help="folder of threat knowledge")
    parser.add_argument("--only", choices=["prepare", "query", "transe"])
    parser.add_argument("--epochs", type=int, default=30, help="for PyKEEN")
    parser.add_argument("--rate", type=float, default=0.01, help="for PyKEEN")
    args = parser.parse_args()
    measure = args.work.resolve() / "measure"
    if not (args.work / "model").exists():
        subprocess.run(["go", "build", "-o", measure, "./bench/link/measure"], check=True)
        subprocess.run([measure, "prepare", args.work, args.data], check=True)
    if args.only in (None, "query"):
        subprocess.run([measure, "query", args.work], check=True)
        print(f"peak of any step so far: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MB")
    if args.only in (None, "transe"):
        peer_seconds, peer_mrr = pykeen_transe(args.work, args.epochs, args.rate)
        print(f"PyKEEN {args.epochs:3} epochs {peer_seconds:6.2f} s  MRR {peer_mrr:.3f}")
        for line in subprocess.check_output([measure, "transe", args.work], text=True).splitlines():
            epochs, seconds, mrr = map(float, line.split())
            verdict = f"{peer_seconds / seconds:.1f} times as fast" if mrr >= peer_mrr else "below PyKEEN's MRR"
            print(f"Glacis {epochs:3.0f} epochs {seconds:6.2f} s  MRR {mrr:.3f}  {verdict}")


if __name__ == "__main__":
    main()
