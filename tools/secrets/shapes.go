package secrets

import (
	"encoding/base64"
	"net/netip"
	"strings"

	"github.com/patternd/patternd/tools/text"
)

// The finders in this file know a credential or an address by its own shape.

// A vendor is a family of tokens that announce themselves with a prefix.
type vendor struct {
	prefixes string
	alphabet func(byte) bool
	least    int  // characters after the prefix
	wordy    bool // ordinary names share the prefix, so the rest must look random
}

var vendors = []vendor{
	{"ptd_", isAlphanumeric, 32, false}, // patternd's own
	{"AKIA ASIA", isKeyID, 16, false},
	{"AGE-SECRET-KEY-", isKeyID, 40, false},
	{"AIza GOCSPX-", isURLSafe, 28, false},
	{"ya29. SG. hvs.", isDotted, 40, true},
	{"ghp_ gho_ ghu_ ghs_ ghr_", isAlphanumeric, 20, false},
	{"github_pat_ glpat- glrt- gldt-", isURLSafe, 20, false},
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe-", isURLSafe, 16, false},
	{"hooks.slack.com/services/ discord.com/api/webhooks/", isToken, 30, true},
	{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", isAlphanumeric, 16, false},
	{"sk- xapp- xai- pplx- pypi-", isURLSafe, 20, true},
	{"npm_ hf_ gsk_ dop_v1_ shpat_ shpss_ sbp_ lin_api_ ntn_", isAlphanumeric, 30, false},
	{"dckr_pat_ tskey- sntrys_ glsa_", isURLSafe, 24, true},
}

func (v vendor) find(f *finder, start, rest int) {
	head := f.text[rest:skip(window(f.text, 0, rest+96), rest, v.alphabet)]
	if len(head) >= v.least && !isStandIn(head) && (!v.wordy || digitGroups(head) >= 3 || hasRun(head, 20)) {
		f.add(start, skip(f.text, rest, v.alphabet))
	}
}

// hasRun reports whether text has so many letters and digits in a row.
func hasRun(text string, length int) (found bool) {
	eachRun(text, 0, length, isAlphanumeric, func(int, string) { found = true })
	return found
}

// eachRun visits each run of at least least accepted bytes, from text[i] on.
func eachRun(text string, i, least int, accept func(byte) bool, visit func(start int, run string)) {
	for ; i+least <= len(text); i++ {
		if !accept(text[i+least-1]) {
			i += least - 1
			continue
		}
		end := skip(text, i, accept)
		if end-i >= least {
			visit(i, text[i:end])
		}
		i = end
	}
}

// webToken finds a JWT: base64url parts, the first a JSON object.
func (f *finder) webToken(start, _ int) {
	head := window(f.text, start, 512)
	if header := skip(head, 0, isURLSafe); header >= 10 && (header == len(head) || head[header] == '.') {
		if token := strings.TrimRight(f.text[start:skip(f.text, start, isDotted)], "."); len(token) >= 24 {
			f.add(start, start+len(token))
		}
	}
}

// basicAuth finds user:password in base64.
func (f *finder) basicAuth(_, start int) {
	end := skip(f.text, start, isBase64)
	plain, err := base64.StdEncoding.DecodeString(f.text[start:end])
	if err == nil && end-start >= 8 && strings.Contains(string(plain), ":") && !strings.ContainsFunc(string(plain), func(r rune) bool { return r < ' ' || r > 0xFF }) {
		f.add(start, end)
	}
}

// privateKey finds the body of a PEM or PGP private key, however it is quoted
// or indented. A header that no key material follows is only a mention.
func (f *finder) privateKey(begin, i int) {
	const dashes = "-----"
	text := f.text
	label, _, closed := strings.Cut(window(text, i, 48), dashes)
	if !closed || !strings.Contains(label, "PRIVATE KEY") || !strings.HasSuffix(text[:begin], dashes) {
		return
	}
	// Key material is long runs of base64. Between two runs lie at most quotes,
	// indentation and a few header fields; short runs count only when the END line follows.
	body := i + len(label) + len(dashes)
	var material span
	for at := body; at < len(text) && at-max(body, material.end) < 200 && !strings.HasPrefix(text[at:], dashes+"BEGIN "); {
		if strings.HasPrefix(text[at:], dashes+"END ") {
			inner := strings.TrimSpace(text[body:at])
			if material.end > 0 || hasRun(inner, 4) && !strings.ContainsAny(inner, "\"'`[<{") && len(strings.Fields(inner)) <= strings.Count(inner, "\n")+1 {
				material.start = skip(text, body, isSpace)
				material.end = material.start + len(inner)
			}
			break
		}
		end := skip(text, at, isBase64)
		if end-at >= 40 {
			if material.end == 0 {
				material.start = at
			}
			material.end = end
		}
		at = max(end, at+1)
	}
	f.add(material.start, material.end)
}

var (
	mailDomain  = text.Regexp(`^(?:[\pL\pN-]+\.)+\pL{2,}`)
	scaledImage = text.Regexp(`^\dx\.[a-z]+$`)
)

// userInfo looks at what stands before an at sign: a URL's password or token,
// MySQL's user:password@tcp(host), or a mailbox.
func (f *finder) userInfo(at int) {
	text := f.text
	word := skipBack(text, at, longestValue, isInWord)
	start, rest := word, window(text, at+1, longestValue)
	scheme := strings.LastIndex(text[word:at], "://")
	if scheme >= 0 {
		start += scheme + len("://")
	}
	user, password, hasPassword := strings.Cut(text[start:at], ":")
	_, host, _ := strings.Cut(password, "@")
	switch port := skip(password, 0, isDigit); {
	case strings.Contains(user, "/") || strings.Contains(host, "/"):
	case port > 0 && strings.IndexByte("/?#,", byteAt(password, port)) >= 0: // host:8080?from=a@b
	case hasPassword && f.strictness == Stored: // the host too
		f.add(word, at+1+skip(rest, 0, isInWord))
		return
	case hasPassword && (scheme >= 0 || strings.HasPrefix(rest, "tcp(") || strings.HasPrefix(rest, "unix(")):
		if !isStandIn(password) && (f.strictness > Files || !example().MatchString(password)) {
			f.add(at-len(password), at)
		}
	case hasPassword && f.strictness == Config:
		f.judge(unnamed(passwordName), at-len(password), password, adjacent)
	case scheme >= 0 && len(user) >= 16 && (isRandom(user) || f.strictness > Files) && !isStandIn(user):
		f.add(start, at)
	}
	f.mailbox(at, at+1)
}

// mailbox finds the e-mail address around an at sign, in any spelling.
func (f *finder) mailbox(at, host int) {
	if f.strictness < Stored {
		return
	}
	start := skipBack(f.text, at, longestName, func(c byte) bool { return isDotted(c) || c > '~' || strings.IndexByte("%+'=", c) >= 0 })
	if byteAt(f.text, at-1) == '"' {
		start = max(0, skipBack(f.text, at-1, longestName, isInWord)-1)
	}
	for start < at && f.text[start]&0xC0 == 0x80 { // the limit fell inside a character
		start++
	}
	if domain := mailDomain().FindString(window(f.text, host, longestValue)); start < at && domain != "" && !scaledImage().MatchString(domain) {
		f.add(start, host+len(domain))
	}
}

// oddWords finds short keys, and passwords such as Autumn87#x, that nothing names.
func (f *finder) oddWords() {
	eachRun(f.text, 0, 8, func(c byte) bool { return isAlphanumeric(c) || isSymbol(c) }, func(start int, word string) {
		if groups := digitGroups(word); groups > 0 && !strings.Contains(word, "%") {
			digits, symbols := oddities(word)
			chosen := digits > 0 && symbols > 0 && (digits+symbols >= 3 && !isOneCase(word) || strings.Contains(word, "!"))
			if chosen || len(word) >= 16 && groups >= 3 && !isOneCase(word) && isGenerated(word) {
				f.add(start, start+len(word))
			}
		}
	})
}

// unlabelled finds long generated text that nothing names: keys, hashes and UUIDs.
// In a path or a name, only the generated part goes.
func (f *finder) unlabelled() {
	eachRun(f.text, 0, 20, isToken, func(start int, run string) {
		if name, value, _ := strings.Cut(run, "="); len(value) >= 20 && strings.Trim(value, "=") != "" && !isGenerated(name) {
			start, run = start+len(name)+1, value
		}
		inURL := byteAt(f.text, start-1) == '.' && strings.HasPrefix(run[skip(run, 0, isLower):], "/")
		if !inURL && isGenerated(run) {
			f.add(start, start+len(run))
			return
		}
		text := f.text[:start+len(run)]
		eachRun(text, start, 32, isHexOrDash, func(start int, hex string) {
			if len(hex)-strings.Count(hex, "-") >= 32 {
				f.add(start, start+len(hex))
			}
		})
		for _, alphabet := range []func(byte) bool{isURLSafe, isAlphanumeric} {
			eachRun(text, start, 20, alphabet, func(start int, part string) {
				if isGenerated(part) || consistsOf(part, isAlphanumeric) && isOneCase(part) && digitGroups(part) >= 2 {
					f.add(start, start+len(part))
				}
			})
		}
	})
}

var ipv4 = text.Regexp(`\b(?:(?:25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|[01]?\d?\d)\b`)

// addresses finds IP addresses, and e-mail addresses in URLs.
func (f *finder) addresses() {
	eachRun(f.text, 0, len("fe80::1"), func(c byte) bool { return isHex(c) || c == ':' || c == '.' }, func(start int, run string) {
		if strings.Count(run, ".") >= 3 {
			for _, address := range ipv4().FindAllStringIndex(run, -1) {
				f.add(start+address[0], start+address[1])
			}
		}
		run, _, _ = strings.Cut(run, ".")
		if end := start + len(run); isIPv6(run, isLetter(byteAt(f.text, start-1)) || isLetter(byteAt(f.text, end))) {
			f.add(start, end)
		}
	})
	for i := strings.Index(f.text, "%40"); i >= 0 && i < len(f.text); i++ {
		if strings.HasPrefix(f.text[i:], "%40") {
			f.mailbox(i, i+len("%40"))
		}
	}
}

// isIPv6 lets through Base64::decode and items[1::2], which parse as addresses.
// Many colons are an address with a label before it or a port after it.
func isIPv6(run string, inWord bool) bool {
	colons := strings.Count(run, ":")
	if colons < 2 || len(run) < len("fe80::1") || digitGroups(run) == 0 {
		return false
	}
	_, err := netip.ParseAddr(run)
	return err == nil && !inWord || colons >= 7 || colons >= 3 && strings.Contains(run, "::")
}
