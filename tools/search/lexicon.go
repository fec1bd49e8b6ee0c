package search

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem"
)

// The lists below are model-written general knowledge of the language and of software. None is drawn from a test set.
// Words are written folded: lower case, no accents.

// stopWords carry grammar and no subject. "don" and its like are what a contraction leaves.
const stopWords = `
a about also am an and any are aren as at be because been being but by can cannot cant could couldn did didn do does
doesn doesnt doing don dont for from had has hasn have haven having he her here hers him his how i if im in into is isn
it its itself ive may me might mine must my myself nor of on onto or our ours please shall she should shouldn
so such than that the their theirs them themselves then there these they this those to too us very via was wasn we
were weren what whats when where whether which while who whom whose why will with would wouldn you your yours yourself
aber als auch auf aus bei beim das dass dem den der des die ein eine einem einen einer eines ich ist kann
mein meine oder sich sie sind und vom von wie wir wird werden zu zum zur
а бы в во вы где да для до же за и из или к как ко ли мне мы на но о об от по при с со то у что чтобы это я`

// fillerWords frame a request or join its clauses. They count a little, since a few titles turn on one.
const fillerWords = `
able above actually add advice after again all allow along already always among another anyone anything appreciate
approach around ask assist assistance available away back basically before below best better between both certain
come correct correctly currently definitely describe detail detailed different done down during each easily easy either
else enable ensure especially etc even ever every everything exactly example explain few find further get give given go
going good got great greatly guidance guide hello help helpful hey hi however idea implement implementation include
including info information instead interested just keep kind kindly know let like look looking lot made make many
maybe more most much need new no not now off offer ok okay once one only other out over own particular particularly per
perhaps possible possibly practice prefer proper properly provide put quite rather really recommend recommendation
regarding related relevant right said same say see several show simple simply since some someone something sort specific
specifically still suggest suggestion sure take tell thank thanks thing think though through tip try trying two under
until up upon use used useful using various versus vs want way well wish within without wonder yes yet
es fur gibt man mit nach nicht uber war wo
не нет можно нужно
的 了 吗 呢 吧 是 在 和 与 或 我 你 们 请 如 何 怎 么 样 什 这 那 个 要 该 应 可 以 为 把 被`

// commonWords have a meaning, but turn up in writing on any subject. A library is too little text to show that.
const commonWords = `
ability access accurate achieve across act action actual additional affect amount answer app appear application apply
appropriate area aspect avoid aware bad base based basic become begin believe benefit big bit bring build call care case
cause change check choose clear close common complete comprehensive concern consider contain content continue create
current curious data day deal decide deep determine develop difficult discover display early effect effective efficient
end enhance enough entire essential exact exist expect experience explore extremely fact factor far feature feel field
final fine first follow form friend full general generate goal group handle happen hard hear high hold hope huge
important improve increase insight interest involve issue item key large last late latest learn least leave less level
life list little long love low main major manage matter mean method mind moment move name near necessary never next
nice number obtain often old open option order overall part people perfect perform person personal place plan platform
point popular potential prepare present pretty problem process project purpose quality question quick range reach ready
real reason receive recent reliable remain request require resource result run second seek seem send service set short
similar single situation small solution soon source special stand start state stay step stop strategy strong struggle
subject suitable support system talk task technique term three time today together tool top topic total true turn type
understand unique update user usual valuable value variety view week whole wide word work world write wrong year`

var (
	// ordinaryWords are frequent in everyday English, so a library may well lack one by chance.
	//go:embed english/ordinary.txt
	ordinaryWords string

	// synonyms holds one group a line: words that people use for one another.
	// They match by stem, which rules out a word such as "localization" (local).
	//go:embed english/synonyms.txt
	synonyms string
)

// lexicon is what is known about words before any library is read. Every vocabulary starts as a copy of its own.
type lexicon struct {
	vocabulary
	listed []listedTerm // by term
}

type listedTerm struct {
	weight   float32 // as a query word
	everyday bool
	synonyms []int32
}

var loadLexicon = sync.OnceValue(newLexicon)

func newLexicon() *lexicon {
	lex := &lexicon{vocabulary: vocabulary{byWord: termTable{}, byStem: termTable{}}}
	for word := range strings.FieldsSeq(stopWords) {
		lex.byWord.set(word, noTerm)
	}
	var env snowballstem.Env
	enter := func(words string) (terms []int32) {
		for word := range strings.FieldsSeq(words) {
			term := lex.enter([]byte(word), &env)
			if int(term) == len(lex.listed) {
				lex.listed = append(lex.listed, listedTerm{weight: 1})
			}
			if term != noTerm {
				terms = append(terms, term)
			}
		}
		return terms
	}
	for line := range strings.Lines(synonyms) {
		group := enter(line)
		for _, term := range group {
			lex.listed[term].synonyms = slices.Concat(lex.listed[term].synonyms, group)
		}
	}
	discount := func(words string, weight float32) {
		for _, term := range enter(words) {
			lex.listed[term].weight, lex.listed[term].everyday = weight, true
		}
	}
	discount(ordinaryWords, ordinaryWeight)
	discount(fillerWords, fillerWeight)
	discount(commonWords, commonWeight)
	return lex
}
