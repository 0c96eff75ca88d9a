package cli

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func intelUpdateCommand(a *app) *cobra.Command {
	var u workspace.UpdateOptions
	names := workspace.FeedNames()
	cmd := &cobra.Command{
		Use:   "update [SOURCE...]",
		Short: "Download what is new from the publishers (the only command that uses the internet)",
		Long: `Download what is new from the publishers, and store it in the workspace. Nothing about the estate is sent.
The sources are ` + strings.Join(names, ", ") + `; without any, all are updated. Each is changed whole or not at all,
and a download that was stopped goes on where it was.

The first download of NVD has some 180 pages with a pause between them, which a key in NVD_API_KEY shortens.
HTTPS_PROXY and NO_PROXY are followed.`,
		Example: `  glacis intel update
  glacis intel update kev epss`,
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range args {
				if u.Feeds = append(u.Feeds, strings.ToLower(name)); !slices.Contains(names, strings.ToLower(name)) {
					return usageError("%q is not a source; they are %s", name, strings.Join(names, ", "))
				}
			}
			u.Mirror = cmp.Or(u.Mirror, os.Getenv("GLACIS_INTEL_MIRROR"))
			if m, err := url.Parse(u.Mirror); u.Mirror != "" && (err != nil || m.Host == "" || m.Scheme != "http" && m.Scheme != "https") {
				return usageError("the mirror must be an address such as https://mirror.example/intel")
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			var m meter
			u.APIKey, u.Progress = strings.TrimSpace(os.Getenv("NVD_API_KEY")), m.show
			update, err := workspace.UpdateKnowledge(ctx, u, a.options)
			if m.clear(); err != nil {
				return err
			}
			err = a.answer(update, nil, func(s *terminal.Screen) {
				if s.Knowledge(update.Knowledge); update.Notice != "" {
					s.Line("%s", update.Notice)
				}
			})
			if warn(update.Failures); err == nil && len(update.Failures) > 0 {
				err = errors.New("not every source was updated; those that failed are as they were, and the next update goes on from here")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&u.Mirror, "mirror", "", "download from this `address` instead of the publishers (or set GLACIS_INTEL_MIRROR)")
	return cmd
}
