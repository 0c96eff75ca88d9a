package bloodhound

import (
	"slices"
	"strings"
	"unicode"
)

var passwordWords = []string{"password", "passwd", "passphrase", "pass", "pwd", "pw", "passwort", "kennwort", "passe", "creds", "credentials",
	"mdp", "contraseña", "senha", "wachtwoord", "пароль"}

// policyWords follow "password:" in notes that are about a password but do not give it.
var policyWords = []string{"disabled", "expired", "expires", "last", "managed", "per",
	"keepass", "vault", "required", "rotated", "stored", "unknown"}

// HoldsPassword reports whether free text appears to give a password: a word for "password" followed by a colon or
// equals sign and a value, or soon followed by something that only a password looks like, or such a thing alone.
func HoldsPassword(text string) bool {
	const (
		shortest = 5
		reach    = 4 // words after "password", as in "password was set to X"
	)
	since, assigned, stated, words := reach, false, false, 0
	var only string
	for field := range strings.FieldsSeq(text) {
		words, only = words+1, field
		for field != "" {
			word, rest := field, ""
			cut := strings.IndexAny(field, ":=")
			if cut >= 0 {
				word, rest = field[:cut], field[cut+1:]
			}
			word = strings.Trim(word, `()[]"',;.`)
			is := func(w string) bool { return len(w) == len(word) && strings.EqualFold(w, word) }
			switch {
			case slices.ContainsFunc(passwordWords, is):
				since = 0
			case word == "":
			case slices.ContainsFunc(policyWords, is):
				since = reach
			case since == 0 && is("is"):
				stated = true
			case since < reach && (variety(word) >= 3 || stated && variety(word) == 2) && len(word) > shortest,
				since == 0 && assigned && len(word) >= shortest:
				return true
			default:
				since++
			}
			assigned, field = cut >= 0, rest
		}
	}
	return words == 1 && len(only) >= 8 && variety(only) == 4 && strings.ContainsAny(only, "!#$%&*?^+")
}

// variety counts which of lower case, upper case, digits and other characters a word has.
func variety(word string) int {
	var has [4]int
	for _, r := range word {
		switch {
		case unicode.IsLower(r):
			has[0] = 1
		case unicode.IsUpper(r):
			has[1] = 1
		case unicode.IsDigit(r):
			has[2] = 1
		case r != '-':
			has[3] = 1
		}
	}
	return has[0] + has[1] + has[2] + has[3]
}
