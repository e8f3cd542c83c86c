"""The steps of run.py that need the product's libraries, as commands of their own."""

import click

from recsys_dagster.workspace import open_workspace

main = click.Group()


@main.command()
@click.argument("cutoff", type=click.DateTime())
def embed(cutoff):
    """Build item_embeddings of RECSYS_PROJECT, which fills the vector cache."""
    from recsys_dagster.orchestration.launch import run_cutoff

    run_cutoff(open_workspace(), cutoff.date(), up_to=["item_embeddings"])


@main.command()
@click.argument("model")
@click.argument("layers", type=int)
@click.argument("folder")
def shorten(model, layers, folder):
    """Save a model's first layers. Its vectors are as wide as the model's, and far cheaper to make."""
    from sentence_transformers import SentenceTransformer

    shallow = SentenceTransformer(model, device="cpu", config_kwargs={"num_hidden_layers": layers})
    shallow.save(folder, create_model_card=False)


if __name__ == "__main__":
    main()
