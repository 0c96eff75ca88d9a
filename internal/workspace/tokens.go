package workspace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"glacis/internal/store"
)

// Role is what a caller of the server may do.
type Role string

// The roles. A sensor stands in an exposed place, so its role reads nothing.
const (
	RoleRead   Role = "read"
	RoleIngest Role = "ingest"
	RoleAdmin  Role = "admin"
)

// Owner is the name of whoever holds the token that the server was started with.
const Owner = "owner"

const longestTokenName = 64

// Token is a named key to the server.
type Token struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role" enum:"read,ingest,admin"`
	Created time.Time `json:"created"`
	// Secret is known only when the token is made.
	Secret string `json:"token,omitempty"`
}

// Tokens are a workspace's named tokens.
type Tokens struct {
	Tokens []Token `json:"tokens"`
}

// Digest is what is kept of a secret. Secrets have 130 random bits, so a slow hash would add nothing.
type Digest = [sha256.Size]byte

// NewSecret returns a token's secret. The prefix lets a scanner for leaked secrets know it.
func NewSecret() string { return "glacis_" + rand.Text() }

// DigestOf returns the digest of a secret.
func DigestOf(secret string) Digest { return sha256.Sum256([]byte(secret)) }

func token(t store.Token) Token { return Token{Name: t.Name, Role: Role(t.Role), Created: t.Created} }

func tokenNamed(tokens []store.Token, name string) int {
	return slices.IndexFunc(tokens, func(t store.Token) bool { return strings.EqualFold(t.Name, strings.TrimSpace(name)) })
}

// CreateToken makes a token, and returns it with its secret.
func CreateToken(ctx context.Context, o Options, by Actor, name string, role Role) (*Token, error) {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.@", r)
	}
	switch {
	case strings.Trim(name, ".") == "" || utf8.RuneCountInString(name) > longestTokenName || strings.ContainsFunc(name, odd):
		return nil, fmt.Errorf("a token's name has up to %d letters, digits and the signs - _ . @", longestTokenName)
	case strings.EqualFold(name, Owner):
		return nil, fmt.Errorf("%q is the name of the server's own token; choose another", Owner)
	case role != RoleRead && role != RoleIngest && role != RoleAdmin:
		return nil, errors.New("a token's role is read, ingest or admin")
	}
	made := &Token{name, role, time.Now().UTC().Truncate(time.Second), NewSecret()}
	digest := DigestOf(made.Secret)
	return made, store.Update(ctx, o.Dir, func(tx *store.Tx) error {
		tokens, err := tx.Tokens()
		if err != nil {
			return err
		} else if tokenNamed(tokens, name) >= 0 {
			return fmt.Errorf("there is a token named %q already; revoke it first, or choose another name", name)
		}
		return errors.Join(tx.AddToken(store.Token{Name: name, Role: string(role), Hash: digest[:], Created: made.Created}),
			tx.Audit(by.did("create token", fmt.Sprintf("%s (%s)", name, role))))
	})
}

// RevokeToken ends a token. A running server refuses it, and the sessions begun with it, from the next request on.
func RevokeToken(ctx context.Context, o Options, by Actor, name string) (revoked *Token, err error) {
	missing := fmt.Errorf(`there is no token named %q; "glacis token list" shows them`, name)
	if tokens, err := o.tokens(ctx); err != nil {
		return nil, err
	} else if tokenNamed(tokens, name) < 0 { // so that no workspace is made where there is none
		return nil, missing
	}
	err = store.Update(ctx, o.Dir, func(tx *store.Tx) error {
		tokens, err := tx.Tokens()
		if err != nil {
			return err
		}
		i := tokenNamed(tokens, name)
		if i < 0 {
			return missing
		}
		revoked = new(token(tokens[i]))
		return errors.Join(tx.RemoveToken(revoked.Name), tx.Audit(by.did("revoke token", revoked.Name)))
	})
	return revoked, err
}

// ListTokens returns the tokens without their secrets.
func ListTokens(ctx context.Context, o Options) (*Tokens, error) {
	tokens, err := o.tokens(ctx)
	list := &Tokens{[]Token{}}
	for _, t := range tokens {
		list.Tokens = append(list.Tokens, token(t))
	}
	return list, err
}

// TokenWith returns the token whose secret has this digest, or nil.
func TokenWith(ctx context.Context, o Options, digest Digest) (*Token, error) {
	tokens, err := o.tokens(ctx)
	if i := slices.IndexFunc(tokens, func(t store.Token) bool { return slices.Equal(t.Hash, digest[:]) }); i >= 0 {
		return new(token(tokens[i])), nil
	}
	return nil, err
}

func (o Options) tokens(ctx context.Context) (tokens []store.Token, err error) {
	err = store.View(ctx, o.Dir, func(tx *store.Tx) (err error) {
		tokens, err = tx.Tokens()
		return err
	})
	if errors.Is(err, ErrEmpty) {
		return nil, nil
	}
	return tokens, err
}
