package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A corpus is a library with requests to make of it.
type corpus struct {
	library, queriesFile string
	searches, reads      []rpc
	handbook             string // of a generated one: a git repository of pages and skills
}

// sources is the value of --library for the library and its handbook.
func (c *corpus) sources() string { return c.library + "\nhandbook=file://" + c.handbook }

// commit commits all that is in a folder, which need not be a repository yet.
func commit(folder string) {
	for _, command := range []string{"init -q", "add -A", "-c user.name=bench -c user.email=bench@example.com commit -q --no-verify --no-gpg-sign -m Change"} {
		output(exec.Command("git", append([]string{"-C", folder}, strings.Fields(command)...)...))
	}
}

// usualCards is the size of a generated library.
const usualCards = 200

// corpus is the library that the flags name, or a generated one.
func (b *bench) corpus() *corpus {
	if b.library == "" {
		return b.generate(usualCards)
	}
	if b.queries == "" {
		fail("-library needs -queries")
	}
	return b.readCorpus(b.library, b.queries)
}

type labelledQuery struct {
	Query  string   `json:"query"`
	Expect []string `json:"expect"`
}

func (b *bench) readCorpus(library, queriesFile string) *corpus {
	c := &corpus{library: library, queriesFile: queriesFile}
	lines := must(os.ReadFile(queriesFile))
	for line := range bytes.Lines(lines) {
		var q labelledQuery
		if err := json.Unmarshal(line, &q); err != nil {
			fail("%s: %v", queriesFile, err)
		}
		c.searches = append(c.searches, rpc{"search_patterns", fmt.Sprintf(`{"query":%s}`, encode(q.Query))})
	}
	var list struct{ Cards []struct{ ID string } }
	check(json.Unmarshal(output(b.patternd("", "library", "list", "--json", "--library", library)), &list))
	for _, card := range list.Cards {
		c.reads = append(c.reads, rpc{"get_pattern", fmt.Sprintf(`{"id":%q}`, card.ID)})
	}
	return c
}

// word is the nth of an endless vocabulary of pronounceable words.
func word(n uint64) string {
	const consonants, vowels = "bdfgklmnprtvz", "aiou"
	var w []byte
	for ; len(w) < 6 || n > 0; n /= 52 {
		w = append(w, consonants[n%13], vowels[n/13%4])
	}
	return string(w)
}

// generate writes a library of deep cards, each with a source file and a rule
// for every tenth, whose words follow a Zipf distribution. A fifth of its
// queries have no answer. Its handbook has a page and a skill for every tenth card.
func (b *bench) generate(cards int) *corpus {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 20, uint64(30*cards))
	words := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = word(zipf.Uint64())
		}
		return strings.Join(list, " ")
	}
	root, handbook := fmt.Sprintf("library-%d", cards), fmt.Sprintf("handbook-%d", cards)
	files := map[string]string{
		root + "/README.md": "# Library\n", root + "/patternd.yaml": "import: false\n",
		handbook + "/patterns/README.md": "# Cards\n", handbook + "/patternd.yaml": "import: true\n",
	}
	var queries []byte
	for i := range cards {
		id, title, scope := fmt.Sprint("card-", i), words(3), fmt.Sprintf("src/part%d/**", i%20)
		if i%10 == 0 { // its rule is for every source file
			scope = "src/**"
		}
		front := fmt.Sprintf("tier: deep\ntitle: %s\nsummary: %s\ncapabilities: [%s]\nkeywords: [%s, %s]\ninvariants: [%s]\n"+
			"emulation_notes: [%s]\ndocs: [README.md]\ncode: [\"src/%s.go#Run\"]\napplies_to: [%q]\n",
			title, words(25), "capability "+word(uint64(100*cards+i)), words(1), words(1), words(12), words(20), id, scope)
		if i > 0 {
			front += fmt.Sprintf("depends_on: [card-%d]\n", i/2)
		}
		if i%10 == 0 {
			front += fmt.Sprintf("rules: [{id: rule-%d, severity: warn, languages: [go], pattern: '\\bold%d\\s*\\(', message: Old., fix: Use new.}]\n", i, i)
			files[handbook+"/docs/"+id+".md"] = "# " + words(3) + "\n\n" + words(150) + "\n"
			files[handbook+"/skills/"+id+"/SKILL.md"] = "---\nname: " + id + "\ndescription: " + words(20) + "\n---\n" + words(150) + "\n"
		}
		files[root+"/patterns/"+id+".md"] = "---\n" + front + "---\n\n" + words(150) + "\n"
		files[root+"/src/"+id+".go"] = "package src\n\nfunc Run() {\n" + strings.Repeat("\tstep(\"work\")\n", 100) + "}\n"
		query := labelledQuery{title + " " + words(2), []string{id}}
		if i%5 == 0 {
			query = labelledQuery{words(1) + " " + word(uint64(200*cards+i)) + " " + word(uint64(300*cards+i)), []string{}}
		}
		queries = append(append(queries, encode(query)...), '\n')
	}
	for name, content := range files {
		b.write(name, []byte(content))
	}
	queriesFile := b.write(root+".jsonl", queries)
	c := b.readCorpus(filepath.Join(b.scratch, root), queriesFile)
	c.handbook = filepath.Join(b.scratch, handbook)
	commit(c.library)
	commit(c.handbook)
	return c
}
