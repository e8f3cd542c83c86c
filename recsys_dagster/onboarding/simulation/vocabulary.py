"""The words of the simulated catalogue. Entries match across languages by position."""

from dataclasses import dataclass

GENRES = 8
THEMES_A_GENRE = 3
THEMES = GENRES * THEMES_A_GENRE


@dataclass(frozen=True)
class Vocabulary:
    genres: list[str]
    themes: list[list[str]]
    """For each theme, its name and then three keywords. Three themes in a row make a genre."""
    moods: list[str]
    places: list[str]
    countries: list[str]
    roles: list[str]
    """Actor, director, producer and writer. A person's name is a role and a number."""
    title: str
    description: str
    edit: str
    """Added to a description in a later dump."""
    advertisement: str


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _lines(text: str) -> list[list[str]]:
    return [_words(line) for line in text.split(";")]


ENGLISH = Vocabulary(
    genres=_words("Mystery, Science fiction, Romance, Comedy, Action, Horror, Family, Documentary"),
    themes=_lines("""
        detectives, alibi, clue, locked room; courtrooms, verdict, witness, jury;
        heists, vault, thief, getaway; space travel, starship, planet, astronaut;
        robots, android, factory, machine; time travel, paradox, future, clock;
        first love, letter, classmate, confession; weddings, bride, proposal, ring;
        reunions, memory, hometown, promise; office life, boss, meeting, deadline;
        road trips, van, motel, detour; cooking, chef, kitchen, recipe;
        spies, agent, cipher, mission; martial arts, sword, duel, master;
        racing, engine, circuit, rival; ghosts, curse, mansion, whisper;
        zombies, outbreak, survivor, barricade; monsters, claw, swamp, lair;
        animals, puppy, farm, kitten; magic, wizard, dragon, spell;
        sports days, football, coach, team; oceans, whale, reef, diver;
        history, empire, ruin, archive; music, orchestra, piano, concert"""),
    moods=_words("Quiet, Dark, Bright, Wild, Gentle, Last, Hidden, Endless"),
    places=_words("a harbour town, the capital, a mountain village, an island, the desert, the far north"),
    countries=_words("Japan, France, Brazil, Canada"),
    roles=["Actor ", "Director ", "Producer ", "Writer "],
    title="The {mood} {first} {number}",
    description="A story of {theme} set in {place}, in which {first} meets {second}.",
    edit=" Now in a restored edition.",
    advertisement="The hit that everyone is talking about! Exclusive, watch it now!",
)

JAPANESE = Vocabulary(
    genres=_words("ミステリー, ＳＦ, 恋愛, コメディ, アクション, ホラー, ファミリー, ドキュメンタリー"),
    themes=_lines("""
        探偵, アリバイ, 手がかり, 密室; 法廷, 判決, 証人, 陪審員; 強盗計画, 金庫, 怪盗, 逃走;
        宇宙旅行, 宇宙船, 惑星, 飛行士; ロボット, 人造人間, 工場, 機械; 時間旅行, 矛盾, 未来, 時計;
        初恋, 手紙, 同級生, 告白; 結婚式, 花嫁, 求婚, 指輪; 再会, 思い出, 故郷, 約束;
        会社生活, 上司, 会議, 締切; 珍道中, ワゴン車, 宿, 寄り道; 料理, 料理人, 厨房, レシピ;
        スパイ, 工作員, 暗号, 任務; 武術, 刀, 決闘, 師匠; レース, エンジン, サーキット, 宿敵;
        幽霊, 呪い, 屋敷, ささやき; ゾンビ, 感染, 生存者, 籠城; 怪物, 爪, 沼, 巣穴;
        動物, 子犬, 牧場, 子猫; 魔法, 魔法使い, 竜, 呪文; 運動会, サッカー, コーチ, 仲間;
        海, クジラ, サンゴ礁, 潜水士; 歴史, 帝国, 遺跡, 古文書; 音楽, 楽団, ピアノ, 演奏会"""),
    moods=_words("静かな, 暗い, 輝く, 荒ぶる, 優しい, 最後の, 隠された, 果てしない"),
    places=_words("港町, 首都, 山村, 離島, 砂漠, 北国"),
    countries=_words("日本, フランス, ブラジル, カナダ"),
    roles=["俳優", "監督", "製作者", "脚本家"],
    title="{mood}{first} {number}",
    description="{place}を舞台に、{first}と{second}をめぐる{theme}の物語。",
    edit="修復版でお届けします。",
    advertisement="いま話題沸騰のヒット作！独占配信、お見逃しなく！",
)

VOCABULARIES = {"en": ENGLISH, "ja": JAPANESE}
