package telemetry

import (
	"slices"

	"github.com/patternd/patternd/app/mcp"
	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/tools/topics"
)

func (m *rowMaker) addTexts(call *store.Call, o *mcp.Observation) {
	usage, private, empty := &o.Result.Usage, o.Surface == "private", call.Outcome == "empty"
	call.Subject = text.Prefix(usage.Subject, store.MaxSubject)
	counts := private || call.Traffic == "external"
	if private || empty {
		also := usage.Also[:min(len(usage.Also), store.MaxRewordings)]
		// Rewordings and answers repeat the question, where a secret may lose its label.
		s := m.scrubber
		if private || len(also) > 0 {
			s = s.knowing(append([]string{usage.Query}, also...))
		}
		if call.Query.Text = s.line(usage.Query, store.MaxQueryText); call.Query.Text != "" {
			call.Query.Also = s.lines(also, store.MaxRewording)
		}
		// A plan's gaps are counted one by one, and not again as its query.
		m.addKeys(&call.Query, o, counts && empty && len(usage.Gaps) == 0)
		if private && o.Stage == mcp.StageTool {
			call.Response = s.answer(o.Result.String(), store.MaxResponseText)
		}
	}
	var asked []string
	for _, capability := range planGaps(o) {
		gap := store.Question{Text: m.line(capability, store.MaxQueryText)}
		if form := m.addKeys(&gap, o, counts); topics.HasWords(gap.Text) && !slices.Contains(asked, form) {
			call.PlanGaps, asked = append(call.PlanGaps, gap), append(asked, form)
		}
	}
}

func planGaps(o *mcp.Observation) []string {
	if o.Installed || o.Surface == "admin" {
		return nil
	}
	return o.Result.Usage.Gaps
}

// addKeys keys the text as it will be stored, so that the words shown for a gap
// are words that its askers share. It returns the normalised question.
func (m *rowMaker) addKeys(q *store.Question, o *mcp.Observation, isGap bool) string {
	if q.Text == "" {
		return ""
	}
	wording, caller := topics.WordingOf(q.Text, q.Also), callerBytes(&o.Caller)
	q.Asker = askerKey(m.secret, caller, wording.Question)
	switch {
	case !isGap || !topics.HasWords(q.Text):
	case o.Surface == "private":
		q.WordKeys = store.NoWordKeys
	default:
		q.WordKeys = wordKeys(m.wordCipher, caller, wording)
	}
	return wording.Question
}
