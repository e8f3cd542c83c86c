"""A small simulated news catalogue, for the track that has profiles and no viewing log."""

from datetime import timedelta
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv

from recsys_dagster.onboarding.simulation.export import write_project
from recsys_dagster.onboarding.simulation.service import Service

NEWS = Service(days=31)
NEWS_CUTOFF = NEWS.date_of(NEWS.days - 1)

# Each section has three stories. Most never name the section, so matching words is not enough.
STORIES = {
    "health": ("hospital waiting lists", "a new cancer drug", "therapy for anxious teenagers"),
    "science": ("a telescope's first images", "a particle physics experiment", "gene editing research"),
    "education": ("school exam results", "university tuition fees", "a shortage of maths teachers"),
    "culture": ("a prize-winning novel", "a Roman villa's excavation", "a gallery's lost painting"),
    "economy": ("inflation and interest rates", "income tax thresholds", "a stock market fall"),
    "business": ("a supermarket takeover", "high street shop closures", "a start-up's record profits"),
    "technology": ("a ransomware attack", "a new smartphone chip", "a console game's launch"),
    "transport": ("a high-speed rail line", "airport holiday queues", "electric bus fleets"),
    "environment": ("an offshore wind farm", "record heat and carbon emissions", "endangered otters"),
    "justice": ("a murder trial", "a supreme court ruling", "police raids on a fraud gang"),
    "politics": ("the general election campaign", "a cabinet resignation", "a vote in parliament"),
    "world": ("peace talks and sanctions", "army troops at the border", "refugees' right to asylum"),
    "football": ("the football cup final", "a striker's transfer", "a penalty shoot-out"),
    "rugby and cricket": ("a rugby scrum-half's try", "a Test cricket century", "a fast bowler's wickets"),
    "other sport": ("a tennis grand slam", "a golf major's last putt", "a grand prix pole position"),
    "entertainment": ("a rock band's new album", "a film's box office", "a television drama's finale"),
    "lifestyle": ("a chef's pasta recipe", "fashion week's catwalk", "beach holidays abroad"),
}
ANGLES = (
    ("What to know about {story}", "The main facts on {story}, and what happens next."),
    ("Row grows over {story}", "Critics and supporters disagree sharply about {story}."),
    ("In pictures: {story}", "A week of {story}, as photographers saw it."),
    ("Surprise turn in {story}", "Few had expected Tuesday's news on {story}."),
    ("Analysis: {story}", "Why people will be talking about {story} for months."),
)


def write_news(folder: Path) -> Path:
    """Write the articles, and a project file that generates their readers. Return the project file."""
    random = NEWS.random("news")
    stories = [(section, story) for section, three in STORIES.items() for story in three]
    articles = [
        {
            "article_id": f"article-{number:03d}",
            "headline": headline.format(story=story),
            "summary": summary.format(story=story),
            "section": section,
            "published": NEWS.start + timedelta(days=int(random.integers(NEWS.days))),
        }
        for number, ((section, story), (headline, summary)) in enumerate(product(stories, ANGLES))
    ]
    csv.write_csv(pa.Table.from_pylist(articles), folder / "articles.csv")
    return write_project(NEWS, folder, "news")
