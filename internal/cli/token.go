package cli

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func tokenCommand(a *app) *cobra.Command {
	return group("token", "Make, list and revoke the server's named tokens", tokenCreateCommand(a), tokenListCommand(a), tokenRevokeCommand(a))
}

// actor is who runs a command, for the audit log.
func actor() workspace.Actor {
	if u, err := user.Current(); err == nil {
		return workspace.Actor{Name: u.Username}
	}
	return workspace.Actor{Name: "uid " + strconv.Itoa(os.Getuid())}
}

func tokenCreateCommand(a *app) *cobra.Command {
	role := string(workspace.RoleRead)
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a token, and print it this once",
		Long: `Make a token for a person or a program. The workspace keeps only its hash, so it is printed this once.
A read token asks questions, an ingest token only sends alerts, and an admin token does everything.`,
		Example: `  glacis token create alice
  glacis token create canary-dmz --role ingest > canary.token`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			token, err := workspace.CreateToken(cmd.Context(), a.options, actor(), args[0], workspace.Role(role))
			if err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "Made the %s token %s. It cannot be shown again.\n", token.Role, token.Name)
			return a.answer(token, nil, func(s *terminal.Screen) { s.Line("%s", token.Secret) })
		},
	}
	choiceFlag(cmd, &role, "role", "`role` of the token", string(workspace.RoleRead), string(workspace.RoleIngest), string(workspace.RoleAdmin))
	return cmd
}

func tokenListCommand(a *app) *cobra.Command {
	return &cobra.Command{Use: "list", Short: "List the tokens' names and roles", Example: "  glacis token list", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		list, err := workspace.ListTokens(cmd.Context(), a.options)
		if err != nil {
			return err
		}
		return a.answer(list, nil, func(s *terminal.Screen) {
			var rows [][]string
			for _, t := range list.Tokens {
				rows = append(rows, []string{t.Name, string(t.Role), t.Created.Format(time.DateOnly)})
			}
			if len(rows) == 0 {
				s.Line(`There are no named tokens; "glacis token create NAME" makes one.`)
				return
			}
			s.Table("ll", []string{"Name", "Role", "Made"}, rows)
		})
	}}
}

func tokenRevokeCommand(a *app) *cobra.Command {
	return &cobra.Command{Use: "revoke NAME", Short: "End a token and its sessions, even while the server runs", Args: cobra.ExactArgs(1),
		Example: "  glacis token revoke alice",
		RunE: func(cmd *cobra.Command, args []string) error {
			token, err := workspace.RevokeToken(cmd.Context(), a.options, actor(), args[0])
			if err != nil {
				return err
			}
			return a.answer(token, nil, func(s *terminal.Screen) { s.Line("Revoked the %s token %s.", string(token.Role), token.Name) })
		}}
}
