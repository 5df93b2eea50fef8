package page

import (
	"fmt"
	"strings"

	"github.com/forgerig/forgerig/internal/textutil"
)

// language is "ko", or else English.
type language string

// CheckLocale returns an error if the page has no such language.
func CheckLocale(locale string) error {
	if locale != "" && locale != "en" && locale != "ko" {
		return fmt.Errorf("unknown locale %q (known: en, ko)", locale)
	}
	return nil
}

func (l language) text(english string) string {
	if translated, ok := korean[english]; ok && l == "ko" {
		return translated
	}
	return english
}

// count fills n into a phrase in which "(s)" marks the English plural.
func (l language) count(n int, english string) string {
	return strings.NewReplacer("(s)", textutil.Plural(n, "", "s"), "%d", fmt.Sprint(n)).Replace(l.text(english))
}

var korean = map[string]string{
	"Pass": "통과", "Fail": "실패", "policy": "정책", "shard": "샤드", "backend": "백엔드",
	"No new failures": "새로운 실패 없음", "No failures": "실패 없음", "Nothing ran": "실행된 시나리오 없음",
	"%d new failure(s)": "새로운 실패 %d건", "%d persistent failure(s)": "지속되는 실패 %d건",
	"%d scenario(s)": "시나리오 %d개", "%d scenario(s) failed": "시나리오 %d개 실패", "%d scenario(s) passed": "시나리오 %d개 통과",
	"%d request(s)": "요청 %d건", "%d request(s) left out": "요청 %d건 생략", "%d finding(s)": "발견 사항 %d건",
	"%d more scenario(s) in the JSON report": "나머지 시나리오 %d개는 JSON 보고서에 있습니다",

	"all": "전체", "failed": "실패", "passed": "통과", "skipped": "건너뜀", "missing": "누락", "other": "기타",
	"newly failing": "새로 실패", "still failing": "계속 실패", "fixed": "수정됨", "still passing": "계속 통과",
	"new case": "새 케이스", "missing in current report": "현재 보고서에 없음", "now skipped": "새로 건너뜀",
	"still skipped": "계속 건너뜀", "traffic changed": "트래픽 변경",

	"new host": "새 호스트", "new write": "새 쓰기", "wider permission": "권한 확대", "lost write": "사라진 쓰기",
	"more calls": "호출 증가", "fewer calls": "호출 감소",

	"Agent": "에이전트", "Gateway": "게이트웨이", "Model": "모델", "Forge": "포지", "Identity": "인증", "Elsewhere": "외부",
	"Script": "스크립트", "Requests": "요청", "Request": "요청", "Response": "응답", "Findings": "발견 사항", "Log": "로그",
	"Traffic against the baseline": "기준 대비 트래픽", "Baseline": "기준", "Reproduce with": "재현 방법",
	"near miss": "근접 불일치", "failed here": "여기서 실패", "no answer": "응답 없음", "write": "쓰기", "probe": "경로 확인", "fault": "장애",
	"to": "→", "Filter by name or message": "이름 또는 메시지로 검색", "Show": "표시", "Light or dark": "밝게 또는 어둡게",
	"No scenario matches.": "일치하는 시나리오가 없습니다.", "No requests.": "요청이 없습니다.", "Nothing more was recorded.": "추가 기록이 없습니다.",
	"Headers and bodies are left out, to keep the file small.":                 "파일 크기를 줄이기 위해 헤더와 본문을 생략했습니다.",
	"Requests are left out, to keep the page small. The JSON report has them.": "페이지 크기를 줄이기 위해 요청을 생략했습니다. JSON 보고서에서 확인하세요.",
}
