"""What a header hints at."""

import re

from hemobench.config.times import TimeUnit
from hemobench.data.cells import is_unit
from hemobench.data.words import SHORTER_TIMES

_ID_WORDS = {"id", "pid", "mrn", "uid", "uuid", "ssn", "identifier", "accession", "barcode"}
_ID_NAME = re.compile(
    r"(?:patient|subject|participant|person|record|case|sample|specimen|encounter|row)s?"
    r" ?(?:id|no|nr|num|number|code|names?|key|#)?"
    r"|(?:pat|pt|study|hosp|hospital|nhs|admission|chart|serial|medical record)"
    r" ?(?:id|no|nr|num|number|#)"
    r"|(?:first|last|sur|fore|full|family)? ?name|initials|no|nr|number|index|#"
)
_DATE = re.compile(r"\b(?:date|dob|datetime|timestamp|fecha|data|tarih)\b|datum|дата|日期")
_AGE = re.compile(r"\b(?:age|idade|edad|alter|età|âge|leeftijd|yaş|wiek)\b|возраст|年龄|年齢|나이")
_AT_THE_BEDSIDE = re.compile(
    r"\b(?:bmi|body mass|(?<!molecular )weight|height|[sd]?bp|blood pressure|systolic|diastolic"
    r"|heart rate|pulse|resp(?:iratory)? rate|temperature"
    r"|gcs|glasgow coma|wfns|nihss|q?sofa|apache|saps|news ?2|mews|nyha|ecog)\b"
)
_SEX = re.compile(
    r"\b(?:sex[eo]?|sesso|gender|g[eé]nero|geschlecht|geslacht|cinsiyet|płeć|пол)\b|性[别別]|성별"
)
_RESULT = re.compile(
    r"(?:\w+ )?(?:value|result|wynik|sonuç|waarde|"
    r"valor|valeur|valore|wert|ergebnis|resultado|résultat|risultato)"
    r"(?: ?num\w*)?|.{0,3}(?:结果|結果)值?|результат|значение"
)
_TESTED = re.compile(
    r"test|analy[ts]|param|item|assay|exam|component|prueba|loinc|badani|tetkik|项目|項目|анализ|показатель"
)
_COUNT = re.compile(
    r"\b(?:plt|wbc|rbc|cd4|cd8|e?gfr|ldh|b?h ?cg|alt|ast|ck)\b"
    r"|count|platelet|thromboc?[yz]|plaque?t"
    r"|leu[ck]o|lymph|neutro|viral|血小板|细胞"
)
_OFTEN_ZERO = re.compile(r"\b(?:eo|ba|ig|nrbc)\b|\b[eé]os|\bbaso|blast|эоз|баз|嗜酸|嗜碱")

_FOLLOW_UP = re.compile(
    r"follow ?up|\b(?:fu|fup|los|tte)\b|surv|stay|hospitali[sz]ation|dischar|censor|time to|days to"
    r"|(?:to|till|until) (?:death|event)"
    r"|nachbeob|überleb|verweil|liegedauer|aufenthalt|suivi|séjour|seguim|estancia|superviv"
    r"|sobreviv|sobrevida|internação|internamento|degenza|ricovero|sopravviv|opnameduur|ligduur"
    r"|permanência|\bvwd\b|kalış|pobyt|hospitaliza|入院期|"
    r"takip|yatış|obserwac|наблюден|койко|выжива|随访|住院[天时日]|生存|観察期間|在院|追跡|추적|재원"
)
_TIME = re.compile(
    r"time\b|\b(?:duration|os|pfs|dfs|rfs|temps|durée|tiempo|tempo|durata|duración|duração)\b"
    r"|zeit\b|dauer|tijd|süre|czas|время|时间|天数|日数|時間|期間|기간"
)
_KNOWN_AT_THE_START = re.compile(
    r"thromb|tromb|protime|clot|coag|bleed|refill|reptil|c[eé]phal|quick|transit|reaction|тромб|凝"
    r"|onset|sympt|s[ií]ntom|since|before|prior|prev|gesta|pregnan|\bill|diabet|disease|smok|per\b"
    r"|fever|发病|症状|病程|孕"
)
_ENDING = re.compile(r"disch|death|\b(?:died|dod|end)\b|outcome|entlass|sortie|\balta\b|出院|死亡")
_DEATH = re.compile(
    r"death|dead\b|deceas|\bmortal|\b(?:died|dod|dth|expired?|fatal|exitus|eksitus)\b"
    r"|\btod(?:es\w*)?\b|storben|\bsterbe|letalit|\bmort[eoa]?\b|\bd[eé]c[eèé]s|\bd[eé]c[eé]d[eéu]"
    r"|\bmuert|fallec|falec|defunci|\b[oó]bito|overle?(?:den|ijd)|\bd[öø]d\b|\bzgon|\bzmar[łl]"
    r"|\bölüm|\böldü|смерт|(?:^| )умер(?:ла|ший|шие)?(?: |$)|летальн|死亡|死因|사망"
)
_SURVIVOR = re.compile(
    r"^(?:is |still )?(?:alive|survived|survivor|lebt|überlebt|vivant|vivo)\b|存活"
)
_SURVIVAL = re.compile(
    r"\b(?:os|vital ?stat\w*|(?:statut|estado|stato) vitale?)\b"
    r"|survival|überleb|survie|superviv|sobreviv|sopravviv|выжива|生存|생존"
)
_COMPOSITE = re.compile(r"\b(?:[pre]fs|i?dfs|macc?e\b)|\bfree surv")
_UNRELATED_DEATH = re.compile(
    r"famil|histor|\b(?:f?hx|fh|fam)\b|anamn|ant[eé]c[eé]dent|\batcd|\bparent|mother|father"
    r"|sibling|brother|sister|relative|spouse|partner|mutter|vater|eltern|\b(?:[mp][èa]d?re|mãe)\b"
    r"|don(?:or|ante|neur)|spender|graft|fo?etal|intrauterine|aborted|(?:prior|previous)(?! to)"
    r"|(?<!competing )risk|risiko|risque|riesgo|risco|rischio|score|predict|probab|\bexpected"
    r"|\bcells?\b|programmed|ligand|receptor|dead ?space|sample|specimen|reagent|\b(?:air|co2?)\b"
    r"|death censored|non ?fatal|fear|anxiety|thought|wish"
    "|семей|семь|анамн|риск|家族|既往|风险|评分|가족"
)
_CAUSE = re.compile(
    r"(?<!all )(?<!any )cause|causa|ursache|specific|related|cancer|tumou?r|cardi|coronary|sudden"
    r"|(?:of|from|due to) (?!any|all|death)|\b(?:cvd?|chd|css|dss)\b|krebs|cáncer|причин|死因|原因"
)
_CENSORING = re.compile(
    r"censo|censur|zensi|\blost\b|\balive\b|end of (?:study|follow)|删失|打ち切"
)
_TIME_OF_DEATH = re.compile(r"\b(?:dtime|dod|dodate|ttd|os|overall survival)\b|^surv")
_STATUS = re.compile(r"stat[ue]|estado|stato|状态")
_SPECIMEN = re.compile(r"specimen|sample|material|fluid|source|muestra|amostra|标本")
_BIRTH = re.compile(r"birth|\bdob\b|\bborn\b|geburt|naiss|nacim|nasc|рожд|出生")
_UNITS = re.compile(r"\b(?:units?|einheit|unit[éà]|unidade?|eenheid|birim|ед)\b|uom\b|单位|単位")
_TIME_UNITS: dict[TimeUnit, str] = {
    "seconds": r"secs?|seconds",
    "minutes": r"mins?|minut[eo]s|minuten",
    "hours": r"h|hrs?|hours?|stunden|heures|horas",
    "days": r"d|days?|tage?|jours?|d[ií]as?|giorni|dagen",
    "weeks": r"wks?|weeks?|wochen|semaines|semanas",
    "months": r"mos?|mths?|months?|monate?|mois|mes(?:es|i)?",
    "years": r"yrs?|years?|jahre?|ans|a[ñn]os|anni",
}
_EARLIER = re.compile(r"before|prior|prev|past|earlier")
_COMMENT = re.compile(
    r"\bnot[aei]|com+ent|remar|bemerk|kommentar|observa|uwagi|коммент|примеч|备注|備考"
)
_ROW_NUMBER = re.compile(r"rows? ?(?:id|no|number|names?)?|index|#|unnamed \d+|x")
_UNIT = re.compile(r"(?P<test>.+?)(?:[ ,_]*[(\[](?P<within>[^()\[\]]+)[)\]]|[ ,]+(?P<after>\S+))")


def _spaced(name: str) -> str:
    """A header's words, in lower case, however they were joined."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def names_an_id(name: str) -> bool:
    words = _spaced(name)
    return bool(_ID_WORDS.intersection(words.split()) or _ID_NAME.fullmatch(words))


def names_a_row_number(name: str) -> bool:
    return bool(_ROW_NUMBER.fullmatch(_spaced(name)))


def names_a_comment(name: str) -> bool:
    return bool(_COMMENT.search(_spaced(name)))


def names_a_date(name: str) -> bool:
    return bool(_DATE.search(_spaced(name)))


def names_an_age(name: str) -> bool:
    return bool(_AGE.search(_spaced(name)))


def names_a_bedside_measure(name: str) -> bool:
    """
    >>> [names_a_bedside_measure(name) for name in ("Mean BP", "BloodPressure", "NT-proBNP")]
    [True, True, False]
    >>> names_a_bedside_measure("High molecular weight adiponectin")
    False
    """
    return bool(_AT_THE_BEDSIDE.search(_spaced(name)))


def names_a_sex(name: str) -> bool:
    return bool(_SEX.search(_spaced(name)))


def names_a_result(name: str) -> bool:
    """As the one column of results is called in an export with a row for each."""
    return bool(_RESULT.fullmatch(_spaced(name)))


def names_what_was_tested(name: str) -> bool:
    return bool(_TESTED.search(_spaced(name)))


def names_a_test(name: str) -> bool:
    """Whether the header has a laboratory's unit, or is that of a test with large whole values."""
    return "/" in split_unit(name)[1] or bool(_COUNT.search(_spaced(name)))


def names_a_count_of_rare_cells(name: str) -> bool:
    return bool(_OFTEN_ZERO.search(_spaced(name)))


def names_a_follow_up(name: str) -> bool:
    return bool(_FOLLOW_UP.search(_spaced(name))) and not _EARLIER.search(_spaced(name))


def names_a_duration(name: str) -> bool:
    words = _spaced(name)
    units = {word for word in words.split() if len(word) > 2} & SHORTER_TIMES
    plural = any(word.endswith(("s", "e", "i", "en", "й")) for word in units)
    return plural or bool(_TIME.search(words))


def names_a_known_time(name: str) -> bool:
    """A clotting time, an age, or how long something had lasted at the moment of prediction."""
    return bool(_KNOWN_AT_THE_START.search(_spaced(name))) or names_an_age(name)


def names_an_ending(name: str) -> bool:
    """A discharge, a death or the like."""
    return bool(_ENDING.search(_spaced(name)))


def names_death(text: str) -> bool:
    """Return whether a header or a value names the patient's own death.

    >>> [names_death(text) for text in ("hospdead", "Décès", "Studied", "Family sudden death")]
    [True, True, False, False]
    """
    return bool(_DEATH.search(_spaced(text))) and not names_unrelated_death(text)


def names_unrelated_death(name: str) -> bool:
    """Return whether any death under this header is a relative's, a cell's or a prediction."""
    return bool(_UNRELATED_DEATH.search(_spaced(name)))


def names_a_survivor(name: str) -> bool:
    """Return whether 'yes' under this header means that the patient is alive."""
    return bool(_SURVIVOR.search(_spaced(name))) and not names_death(name)


def names_survival(name: str) -> bool:
    """Return whether a header names the vital status, without saying how it is coded."""
    is_named = names_a_survivor(name) or bool(_SURVIVAL.search(_spaced(name)))
    return is_named and not (names_unrelated_death(name) or names_a_composite(name))


def names_a_composite(name: str) -> bool:
    """Return whether a header names a composite endpoint that includes death, such as PFS."""
    return bool(_COMPOSITE.search(_spaced(name)))


def names_a_cause(text: str) -> bool:
    """Return whether a header or a value is about a particular cause of death."""
    return bool(_CAUSE.search(_spaced(text)))


def names_censoring(text: str) -> bool:
    return bool(_CENSORING.search(_spaced(text)))


def names_a_time(name: str) -> bool:
    """Return whether a header names a date or a duration."""
    return any(
        test(name) for test in (names_a_date, names_a_duration, names_a_follow_up, time_unit_in)
    )


def names_the_time_of(name: str, event_column: str) -> bool:
    """Return whether a header names the time of the event that event_column records.

    >>> names_the_time_of("dtime", "Died"), names_the_time_of("Transplant date", "Transplant")
    (True, True)
    >>> names_the_time_of("Age at death", "Died")
    False
    """
    words = _spaced(name)
    if names_an_age(name):
        return False
    is_death = names_death(event_column) or names_survival(event_column)
    if is_death and _TIME_OF_DEATH.search(words):
        return True
    names_event = (is_death and names_death(name)) or f" {_spaced(event_column)}" in f" {words}"
    return names_event and names_a_time(name)


def names_a_status(name: str) -> bool:
    return bool(_STATUS.search(_spaced(name)))


def names_a_specimen(name: str) -> bool:
    return bool(_SPECIMEN.search(_spaced(name)))


def names_a_birth(name: str) -> bool:
    return bool(_BIRTH.search(_spaced(name)))


def names_units(name: str) -> bool:
    return bool(_UNITS.search(_spaced(name)))


def time_unit_in(name: str) -> TimeUnit | None:
    """
    >>> time_unit_in("OS_months"), time_unit_in("futime")
    ('months', None)
    """
    words = _spaced(name)
    units = [unit for unit, texts in _TIME_UNITS.items() if re.search(rf"\b(?:{texts})\b", words)]
    return units[0] if len(units) == 1 else None


def split_unit(name: str) -> tuple[str, str]:
    """A header's test and its unit, if it states one.

    >>> [split_unit(name) for name in ("Hb (g/dL)", "CRP, mg/L", "Vitamin D")]
    [('Hb', 'g/dL'), ('CRP', 'mg/L'), ('Vitamin D', '')]
    """
    if match := _UNIT.fullmatch(name):
        unit = match["within"] or match["after"]
        if is_unit(unit) and (match["within"] or not unit.isalpha()):
            return match["test"], unit
    return name, ""
