package cli

import (
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"glacis/internal/report"
	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func exportOpenCanaryCommand(a *app) *cobra.Command {
	var listen netip.Addr
	var offset int
	cmd := &cobra.Command{
		Use:   "opencanary [FOLDER]",
		Short: "Write an OpenCanary configuration for each decoy host, and a checklist for all decoys",
		Long: `Write the proposed and deployed decoys into a folder, "decoys" unless another is named: NAME/opencanary.conf
for each decoy host, and checklist.txt, which also covers honey accounts and planted credentials.`,
		Example: `  glacis decoys && glacis export opencanary
  glacis export opencanary trial --listen 127.0.0.1 --port-offset 20000`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			kept, err := workspace.ListDecoys(cmd.Context(), a.options)
			if err != nil {
				return err
			}
			contents, err := kept.Configurations(listen, offset)
			if err != nil {
				return err
			}
			hosts, folder := len(contents), append(args, "decoys")[0]
			contents["checklist.txt"] = report.DecoyChecklist(kept)
			var written []string
			for _, name := range slices.Sorted(maps.Keys(contents)) {
				path := filepath.Join(folder, name)
				if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
					return err
				}
				if err := save(path, func(w io.Writer) error { _, err := w.Write(contents[name]); return err }); err != nil {
					return err
				}
				written = append(written, path)
			}
			return a.answer(map[string][]string{"files": written}, nil, func(s *terminal.Screen) {
				s.Line(`Exported %s and the checklist. Once the decoys are set up, run "glacis decoys deploy".`, look.Count(hosts, "configuration", "configurations"))
			})
		},
	}
	cmd.Flags().TextVar(&listen, "listen", netip.Addr{}, "listen on this `address` instead of each decoy's own, for a trial")
	rangeFlag(cmd, &offset, "port-offset", 0, 59_000, "add this `number` to every port, for a trial without privileges")
	return cmd
}
