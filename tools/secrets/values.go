package secrets

import (
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/text"
)

var (
	// A placeholder is a variable, a format verb or a mask.
	placeholder = text.Regexp(`^(?:[,;]|\$(?:[A-Z_][A-Z\d_]*|[a-zA-Z_:.-]*\d?)(?:$|[/:])|%(?:\w+%|[svq])$|<[^>]*>?$|\[redacted|[*.…•xX]+$)`)
	template    = text.Regexp(`[$#%]\{|[$%]\(|\{\{|\}\}$|\{[\w.]*\}`)
	syntaxWords = strings.Fields("true false null nil none undefined string is must not or and to in for flag option argument header required optional boolean number unknown hidden")
	// An example asks to be replaced.
	example = text.Regexp(`(?i)(?:^|[^a-z])(?:your|example|placeholder|dummy|fake|change[-_]?(?:me|it|this)|replace)(?:[^a-z\d]|$|pass|secret|token|key)|^(?:required|nullable)\||xxxx|\.\.\.|\*\*\*|…|` +
		`^(?:my|db|the)?[-_]?(?:pass|password|passwd|pwd|token)$`)
	// A location says where a secret is kept: a path, a URL or a variable's name. Patterns, versions and colours go with it.
	location = text.Regexp(`^(?:\.{0,2}/[a-z.][a-z\d_.-]*(?:/|$)|~/|[A-Z]:\\|arn:|npm:|h1:|\S*://|[~@]?\d+\.\d+\.\d|#[\da-f]{6}$|[a-z][\w.-]*(?:/[a-z\d_.#-]+)+$|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|` +
		`[\w/.-]+\.(?:pem|key|crt|json|ya?ml|txt|env|md)$|\^|[\w-]+\.[a-z]+\.[a-z./\d-]+$)`)
	// Terms have a number that nobody chose.
	terms = strings.Fields("sha md aes hs rs es base utf int uint float bytes char pkcs rfc iso socks ios oauth auth argon pbkdf ed x ec s k v")
)

// isStandIn reports whether value only stands where a credential will.
func isStandIn(value string) bool {
	return consistsOf(value, isLetter) && slices.Contains(syntaxWords, strings.ToLower(value)) ||
		(!isAlphanumeric(byteAt(value, 0)) || value[0]|0x20 == 'x') && placeholder().MatchString(value) ||
		strings.ContainsAny(value, "{}(") && template().MatchString(value)
}

// isExpression reports whether an unquoted value is a call, an index, a selector or a variable with a sigil.
func isExpression(value string) bool {
	start := skip(value, 0, oneOf("&*!@:$=+"))
	path := value[start:skip(value, start, func(c byte) bool { return isDotted(c) && c != '-' || c == ':' || c == '?' })]
	rest := strings.TrimPrefix(value[start+len(path):], "!")
	if hasPrefix(rest, "(", "[", "{", "->", ".") || path != "" && hasPrefix(rest, "<") || hasPrefix(value, "/^", "/\\", "/(", "/[", "//", "/*") {
		return !isDigit(byteAt(path, 0))
	}
	digits, _ := oddities(path)
	return rest == "" && digits < 2 && (start > 0 || strings.Contains(path, ".") || strings.Contains(path, "::"))
}

// judge masks the value at text[at] if it is a credential, given its name and syntax.
func (f *finder) judge(n name, at int, value string, b binding) bool {
	if variable, fallback, ok := strings.Cut(value, ":-"); ok && strings.HasPrefix(value, "${") {
		at, value = at+len(variable)+len(":-"), strings.TrimSuffix(fallback, "}")
	}
	after := byteAt(f.text, at+len(value))
	secret := len(value) >= 16 && !strings.Contains(value, " ") && isRandom(value) && (n.kind > keyName || consistsOf(value, isToken) && (len(value) >= 20 || !isOneCase(value)))
	if f.strictness == Files {
		secret = (secret || isChosen(n, value, b, after) || f.isPlainPassword(n, at, value, b)) && !example().MatchString(value) && !location().MatchString(value)
	} else {
		secret = f.mayBeSecret(n, value, b, after) || secret && !location().MatchString(value)
	}
	if !secret || b < literal && (b != tight || !n.isSetting() || value[0] == '[') && isExpression(value) || isStandIn(value) {
		return false
	}
	f.add(at, at+len(value))
	return true
}

// isChosen reports whether a value in a team's file is a credential that a person made up, and not code.
func isChosen(n name, value string, b binding, after byte) bool {
	if n.kind == keyName || len(value) < 6 || strings.Contains(value, " ") {
		return false
	}
	digits, symbols := oddities(value)
	identifier := consistsOf(value, isDotted)
	// An environment variable's value is never a variable, unless code sets it.
	environment := n.isSetting() && n.text[0] != '-' && (b >= tight || b == loose && isSpace(after) && after != ' ')
	switch {
	case digits > 0 && symbols > 0:
		return value[0] != '*' && (b > adjacent || n.kind == passwordName && isAlphanumeric(value[0]))
	case b == adjacent && !n.isSetting():
		return n.kind == passwordName && digits >= 3 && isUpper(value[0]) && isLower(value[1]) && identifier
	case b < literal && identifier && (after == ',' || after == ')' || after == ';' || IsSecretName(value) && !environment): // a variable
		return digits >= 3
	case n.kind == tokenName && !environment: // not db-secret-2
		return (b == literal || n.isSetting()) && (digits >= 3 && hasRun(value, 12) || digits > 0 && hasRun(value, 20))
	case digits > 0 || symbols > 0 && isAlphanumeric(value[0]):
		return n.kind == passwordName || n.suffix == "" || digits >= 3
	case n.suffix != "" || !identifier || strings.Contains(strings.ToLower(n.text), value):
		return false
	}
	// What is left is words, which in code are more often a name or a label.
	if environment {
		return b == tight && !strings.Contains(value, "_") || n.kind == passwordName && (!IsSecretName(value) || consistsOf(value, isLower))
	}
	return len(value) >= 12 && isLower(value[0]) && !IsSecretName(value) && n.prefix == "" && (b == literal || strings.Contains(value, "-")) && !strings.Contains(value, ".")
}

// isPlainPassword reports whether a password in a team's file is made of words
// alone. Only the syntax tells it from a variable, a type or a sentence.
func (f *finder) isPlainPassword(n name, at int, value string, b binding) bool {
	if n.kind != passwordName || n.suffix != "" || len(value) < 6 || !isLower(value[0]) || strings.Contains(strings.ToLower(n.text), value) {
		return false
	}
	label := strings.EqualFold(n.text, "pass") // also a verdict, and a compiler's stage
	if strings.Contains(value, " ") {
		return b == literal && !label && (n.isSetting() && n.text[0] != '-' || strings.Contains(strings.ToLower(n.text), "phrase"))
	}
	if !consistsOf(value, isLower) || IsSecretName(value) {
		return false
	}
	if b == literal {
		return true
	}
	rest := window(f.text, at+len(value), longestName)
	endsLine := strings.IndexByte("\x00\r\n#", byteAt(rest, skip(rest, 0, isBlank))) >= 0
	isVariable := n.equated && b == loose && strings.Contains(before(f.text, at, 4*longestValue), value)
	return b > adjacent && endsLine && !isVariable && !label
}

// mayBeSecret tells "api_key: swordfish" from "token: rotation explained".
func (f *finder) mayBeSecret(n name, value string, b binding, after byte) bool {
	digits, symbols := oddities(value)
	odd, sure := digits+symbols > 0 && len(value) > 5, n.suffix == "" || n.kind == passwordName
	switch {
	case value == "" || n.kind == keyName && IsSecretName(value): // key="password"
		return false
	case b >= tight && (n.kind > keyName && sure || f.strictness == Config && n.suffix == "" || n.isSetting() && n.kind > keyName):
		return true
	case n.kind == keyName:
		return odd && len(value) >= 8 && (symbols > 0 && digits > 0 || n.isSetting())
	case b > adjacent:
		prose := n.kind < passwordName && after == ' ' && skip(n.text, 0, isLetter) == len(n.text) && !n.equated
		return odd || strings.Contains(value, "=") || sure && (len(value) >= 8 && !prose || isSpace(after) && after != ' ' && (n.kind == passwordName || n.text == afterScheme))
	case n.isSetting():
		return odd || f.strictness == Config && len(n.text) > 1 && n.text[0] == '-'
	case n.text == "Bearer":
		return len(value) >= 12 && !consistsOf(value, isLetter) || digits >= 3
	}
	return odd && (digits > 0 && symbols > 0 || digits >= 3 && len(value) >= 8 && consistsOf(value, isAlphanumeric) ||
		n.kind == passwordName && digits > 0 && consistsOf(value, isAlphanumeric) && isLetter(value[0]))
}

// oddities counts what people add to a word to make it a password. A number or a term has none.
func oddities(value string) (digits, symbols int) {
	for i := 0; i < len(value); i++ {
		if isSymbol(value[i]) {
			symbols++
		} else if end := skip(value, i, isDigit); end > i {
			word := skipBack(value, skipBack(value, i, longestName, isLower), 5, isUpper) // base64, OAuth2 or SHA256
			term := strings.ToLower(value[word:i])
			if !slices.Contains(terms, term) || end-i > 3 && !hasPrefix(term, "rfc", "iso", "ed") || len(term) == 1 && isLower(byteAt(value, end+1)) {
				digits += end - i
			}
			i = end - 1
		}
	}
	if digits > 0 && strings.Trim(value, "0123456789.:-_%e") == "" {
		return 0, 0
	}
	return digits, symbols
}

// isRandom is isGenerated for a value that something already marks as a secret.
func isRandom(value string) bool {
	return isGenerated(value) || digitGroups(value) >= 3 && consistsOf(value, isHexOrDash) && len(value) >= 32 ||
		digitGroups(value) >= 4 && consistsOf(value, isAlphanumeric)
}

// isGenerated asks for less noise from text that has other marks of base64.
func isGenerated(text string) bool {
	noise := noiseShare(text)
	if digitGroups(text) >= 3 || strings.Contains(text, "+") || strings.HasSuffix(text, "=") {
		noise += 0.15
	}
	return noise >= 0.5
}

// noiseShare is the share of text's letters and digits that belong to no word.
// It is about 0.8 for random base64, and under 0.4 for nearly every name.
func noiseShare(text string) float64 {
	noise, all := 0, 0
	for i := 0; i < len(text); i++ {
		part := text[i:skip(text, i, isAlphanumeric)]
		if len(part) > 2 && (!isOneCase(part) || digitGroups(part) > 2) {
			noise += len(part) - lettersInWords(part)
		}
		all, i = all+len(part), i+len(part)
	}
	return float64(noise) / float64(max(all, 1))
}

// lettersInWords counts what camelCase explains: a capital and two or more
// small letters with a vowel among them, or such letters at the start.
func lettersInWords(part string) (letters int) {
	for start := 0; start < len(part); {
		word := part[start:skip(part, start+1, isLower)]
		if len(word) >= 3 && (!isDigit(word[0]) || len(word) > 4) && strings.ContainsAny(word, "aeiouyAEIOU") {
			letters += len(word)
		}
		start += len(word)
	}
	return letters
}

func isOneCase(part string) bool {
	return consistsOf(part, isKeyID) || consistsOf(part, func(c byte) bool { return !isUpper(c) })
}

func digitGroups(text string) (groups int) {
	for i := range len(text) {
		if isDigit(text[i]) && !isDigit(byteAt(text, i-1)) {
			groups++
		}
	}
	return groups
}
