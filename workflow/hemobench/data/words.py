"""The words that hospital tables use, in the commoner languages.

Every list is in lower case, as ``cells.label`` gives it. A word that is missing here costs a
question or a doubt. Who is one patient never depends on a word.
"""


def _words(text: str) -> frozenset[str]:
    """Words between spaces. An underscore stands for a space within one."""
    return frozenset(word.replace("_", " ") for word in text.split())


UNKNOWN = _words(
    "unk unknown nask asku navu ni nav msk ns nk nd n/d n.d n/k nr np tnp qns not_done not_known "
    "not_available not_measured not_tested not_recorded not_performed not_reported not_asked "
    "not_applicable no_data no_result pending cancelled canceled refused insufficient clotted "
    "haemolysed hemolyzed hemolysed unbekannt k.a n.b n.v fehlt inconnu inconnue non_fait "
    "desconocido desconhecido ignorado no_realizado não_realizado sconosciuto non_eseguito "
    "onbekend bilinmiyor brak_danych неизвестно нет_данных н/д 未知 不详 未查 未测 未做 缺失 "
    "不明 未測定 未検 미상"
)
UNDECIDED = UNKNOWN | _words(
    "inconclusive indeterminate invalid equivocal ausstehend unklar indéterminé en_attente "
    "pendiente pendente indeterminado inconclusivo 待定 待查"
)

YES = _words("1 true yes y ja j oui sí si sì sim evet tak да 是 有 はい あり 예 wahr vrai checked")
NO = _words(
    "0 false no n nein nee non não nao hayır nie нет 否 无 いいえ なし 아니오 falsch faux unchecked"
)
TICKS = YES | _words("x × ✓ ✔ √ ☑ ☒ ○ ●")
NEGATIVE = _words(
    "negative neg negativ négatif négative negatif negativo negativa negatief ujemny отрицательный "
    "отрицательно отр 阴性 陰性 음성 not_detected undetected undetectable non-reactive "
    "nonreactive non_reactive nicht_nachweisbar nicht_nachgewiesen "
    "no_detectado não_detectado absent ausente ausentes"
)
POSITIVE = _words(
    "positive pos positiv positif positivo positiva positief pozitif dodatni положительный "
    "положительно пол 阳性 陽性 양성 detected reactive nachweisbar nachgewiesen "
    "detectado present presente "
    "presentes"
)
NONE_FOUND = NEGATIVE | _words(
    "nil none (-) bld blq bdl indetectable indetectável indétectable non_rilevabile niewykrywalny "
    "未检出 検出せず 検出なし не_обнаружено"
)
"""Among numbers, these lie below every number."""
RESULTS = NEGATIVE | POSITIVE | _words("normal abnormal trace + ++ +++ ++++ - ± +/- 1+ 2+ 3+ 4+")

MALE = _words(
    "male man männlich mann homme masculin hombre varón masculino homem maschio uomo erkek "
    "мужской муж м 男 男性 남 남성"
)
FEMALE = _words(
    "female woman weiblich frau femme féminin mujer femenino feminino mulher femmina donna vrouw "
    "kadin kadın женский жен ж 女 女性 여 여성"
)
OPPOSITES = [
    (YES, NO),
    (POSITIVE | {"+", "(+)"}, NEGATIVE | {"-", "(-)"}),
    (MALE | {"m"}, FEMALE | {"f", "w", "v"}),
    (MALE | {"h"}, FEMALE | {"m", "f"}),
]
"""Scales of two values, with each value's spellings. The first that fits a column counts."""
COMMON = frozenset().union(TICKS, RESULTS, UNDECIDED, *(a | b for a, b in OPPOSITES), "23456789")
"""Words that say nothing of any one patient, however few patients have them."""

DEAD = _words(
    "dead died death deceased expired dod doc exitus tot tod verstorben gestorben mort morte décès "
    "deces décédé décédée decede muerto muerta muerte fallecido fallecida óbito obito morto morta "
    "falecido falecida deceduto deceduta decesso overleden dood död død zgon zmarł zmarła ölü öldü "
    "ölüm eksitus умер умерла смерть 死亡 死 사망"
)
ALIVE = _words(
    "alive living survived survivor ned not_dead lebt lebend lebendig vivant vivante vivo viva "
    "levend żyje sağ жив жива 存活 生存 생존"
)
EVENT_FREE = (
    ALIVE
    | NEGATIVE
    | _words(
        "none not_applicable event-free event_free no_event no_death lost ltfu withdrawn "
        "withdrew 失访"
    )
)
"""Statuses under which a patient remains at risk."""

FLAGS = _words(
    "h l n a b c e в н "
    "hh ll hi lo high low crit critical abn abnormal normal hoch niedrig haut bas élevé alto alta "
    "bajo baja baixo basso hoog laag 高 低 偏高 偏低"
)
YEARS = _words(
    "y yr yrs yo year years j jahr jahre an ans año años ano anos anni jaar лет 岁 歳 세"
)
SHORTER_TIMES = _words(
    "m mo mos mth mths month months w wk wks week weeks d day days hr hrs hour hours monat monate "
    "woche wochen tag tage mois semaine semaines jour jours mes mês meses semana semanas día días "
    "dia dias mese mesi settimane giorno giorni maanden weken dagen gün dni мес месяцев дней дни "
    "月 个月 周 天 日 ヶ月 개월"
)
PLAIN_UNITS = _words("% ‰ fl pg s sec secs g kg cm mm ml u iu mmhg kpa bpm °c °f ratio")
"""Units of measurement that have no slash in them."""

SUMMARIES = _words(
    "mean means average avg median sd std stdev sem total totals sum min max minimum maximum count "
    "grand_total mittelwert summe gesamt moyenne médiane somme media média mediana promedio suma "
    "soma totale gemiddelde ortalama toplam среднее итого всего 平均 平均值 均值 合计 总计 标准差 "
    "中位数 合計 평균 합계"
)
DITTO = ('"', "''", "〃", "„", "”", "ditto", "Ditto", "dito", "idem", "s.o.", "s. o.", "同上")
VOID = _words(
    "entered_in_error entered-in-error error cancelled canceled void voided deleted rejected "
    "invalid superseded withdrawn storniert gelöscht ungültig annulé anulado cancelado annullato "
    "作废 取消"
)
"""What the status of a result that doesn't count may be."""
