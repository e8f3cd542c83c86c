import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from recsys_dagster.content.encoder import MULTILINGUAL_MODEL
from recsys_dagster.content.scripts import in_foreign_script, known_letters
from recsys_dagster.project.content import Embedding

STORIES = {
    "Russian": "Старый лётчик находит чужой дневник на маяке.",
    "Greek": "Ένας γέρος πιλότος βρίσκει ένα ημερολόγιο στον φάρο.",
    "Korean": "늙은 조종사가 등대에서 낯선 사람의 일기를 발견한다.",
    "Arabic": "يجد طيار عجوز مذكرات رجل غريب في المنارة.",
    "Hindi": "एक बूढ़े पायलट को मीनार में किसी अजनबी की डायरी मिलती है।",
    "Hebrew": "טייס זקן מוצא יומן של אדם זר במגדלור.",
    "Thai": "นักบินชราพบสมุดบันทึกของคนแปลกหน้าในประภาคาร",
    "Georgian": "მოხუცი პილოტი შუქურაში უცნობის დღიურს პოულობს.",
    "Tamil": "ஒரு வயதான விமானி கலங்கரை விளக்கத்தில் நாட்குறிப்பைக் கண்டார்.",
    "Chinese": "一位老飞行员在灯塔里发现了陌生人的日记。",
}
CARDS = [f"title: {story[:8]}\ndescription: {story}\nyear: 1998" for story in STORIES.values()]
ENGLISH = [
    "title: Amélie\ncast: Zoë Brâncuși, Nguyễn Đức, Søren Łoś",
    "title: Brother (Брат)\noverview: A soldier comes home and follows his brother to the city.",
    "title: π\ngenres: Drama, Thriller",
    "",
]


def letters_of(model):
    return known_letters(Tokenizer.from_file(hf_hub_download(model, "tokenizer.json")))


def foreign(texts, letters):
    return in_foreign_script(texts, lambda: letters).tolist()


def test_an_english_model_reads_no_other_script_but_bears_foreign_names():
    letters = letters_of(Embedding().model)
    assert foreign(CARDS + ENGLISH, letters) == [True] * len(CARDS) + [False] * len(ENGLISH)


def test_a_multilingual_model_reads_them_all():
    assert not any(foreign(CARDS + ENGLISH, letters_of(MULTILINGUAL_MODEL)))


@pytest.mark.parametrize("language", ["Russian", "Korean"])
def test_a_vocabulary_of_bytes_reads_only_the_script_that_it_learnt(language):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False)
    tokenizer.train_from_iterator([STORIES[language]], trainer)
    assert foreign(CARDS, known_letters(tokenizer)) == [name != language for name in STORIES]
