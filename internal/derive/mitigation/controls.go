package mitigation

import "glacis/internal/attack"

// Control is one thing that can be put in place. Mitigations of ATT&CK and countermeasures of D3FEND that amount to the
// same are one control, so that its effect is never counted twice.
type Control struct {
	attack.Remedy
	// Effect is the share of attempts that it stops.
	Effect float64
	// Kinds are the steps that it weakens whatever has been imported.
	Kinds []string
	// Countermeasures are the names of those among Mitigations that are D3FEND's, by which its mappings refer to them.
	Countermeasures []string
	// InPlace reports whether an asset has it already. It may be nil.
	InPlace func(asset int) bool

	where  place
	outage bool
}

// place is where a control is put.
type place uint8

const (
	onHosts place = iota // that are no controllers
	onControllers
	onNetwork
)

// zoneFactor is how much dearer a control is on all hosts of a zone than on one.
const zoneFactor = 3

// controls are our own estimates, and our own choice of steps (model-labelled). Patching and segmentation are not among
// them, since patches and closed flows are fixes already. Nor is what only detects, trains or recovers.
func controls() []Control {
	control := func(where place, effect, cost float64, name, action, how, confirm, loses string, ids, countermeasures, kinds []string) Control {
		return Control{Remedy: attack.Remedy{Name: name, Action: action, How: how, Confirm: confirm, Loses: loses, Cost: cost, Mitigations: ids,
			Undo: "Switch it back to logging only, or restore the earlier setting."}, Effect: effect, Kinds: kinds, Countermeasures: countermeasures, where: where}
	}
	type list = []string
	commands := control(onControllers, 0.9, 2, "authenticate-commands", "Make {what} authenticate every command",
		"Turn on the protocol's secure form (Modbus/TCP Security, CIP Security, DNP3 Secure Authentication, IEC 62351), or put an authenticating gateway directly in front.",
		"A command from a station without a key is refused, and the process runs as before.", "Every station and tool that has no key.",
		list{"M0802", "M0813", "D3-MAN"}, list{"Message Authentication"}, list{"ControlProtocol", "AssumedControl"})
	commands.outage = true
	return []Control{
		commands,
		control(onControllers, 0.8, 1, "lock-programs", "Lock the program of {what}",
			"Leave the key switch in Run, and require a password or a signature for a download. Keep the key away from the engineering workstation.",
			"A download from the engineering workstation is refused.", "Engineers, who must unlock it for each change.",
			list{"M0800", "M0945"}, nil, list{"ProgramsController"}),
		control(onControllers, 0.5, 1, "authenticate-operators", "Require an operator's own logon for commands to {what}",
			"Have the HMI ask for a personal logon or a second approval before it changes a set point or a mode. Leave emergency stops free.",
			"A change from an idle station asks for the logon.", "Operators, a few seconds for each change.",
			list{"M0804"}, nil, list{"OperatesController"}),
		control(onNetwork, 0.6, 3, "allowlist-traffic", "Let only known stations and commands reach {what}",
			"List who speaks to each host, and with which functions. Enforce that at the host or its switch port, so that it holds within the zone too.",
			"A connection from an unlisted station is refused and logged.", "Every station that is missing from the list.",
			list{"M0807", "M0937", "M1037", "M1035", "D3-NTF", "D3-ITF"}, list{"Network Traffic Filtering", "Inbound Traffic Filtering"},
			list{"ControlProtocol", "AdminTo", "CanRDP", "CanPSRemote", "ExecuteDCOM"}),
		control(onNetwork, 0.3, 2, "prevent-intrusions", "Put intrusion prevention in front of {what}",
			"Run it in logging mode until it raises no false alarm, then let it block. Exempt the plant's control traffic.",
			"The vendor's harmless test signature is blocked.", "Connections that a signature mistakes for an attack.",
			list{"M0931", "M1031"}, nil, list{"RemoteExploit", "HostileContent"}),
		control(onHosts, 0.4, 1, "protect-from-exploits", "Turn on exploit protection and isolation on {what}",
			"Enforce the system's protections of memory and control flow, and run exposed programs in a sandbox or under an account of their own.",
			"The system reports the protections as enforced for the exposed programs.", "Old programs that fail under them.",
			list{"M0950", "M1050", "M0948", "M1048", "D3-PSEP", "D3-SAOR", "D3-HBPI"},
			list{"Process Segment Execution Prevention", "Segment Address Offset Randomization", "Hardware-based Process Isolation"},
			list{"RemoteExploit", "LocalExploit", "ClientExploit"}),
		control(onHosts, 0.3, 1, "disable-features", "Remove unneeded services and features from {what}",
			"List what listens and what is installed, and remove what nobody has used for months.",
			"A new scan finds only the services that are needed.", "Whoever relied on one of them unnoticed.",
			list{"M0942", "M1042"}, nil, list{"RemoteExploit", "ExecuteDCOM"}),
		control(onHosts, 0.5, 1, "restrict-web-content", "Restrict the web content that reaches {what}",
			"Send all browsing through a filter that blocks unknown sites and risky types of file.",
			"A site outside the allowed categories is blocked.", "Users of sites that are not yet allowed.",
			list{"M0921", "M1021", "D3-DNSDL"}, list{"DNS Denylisting"}, list{"ClientExploit", "HostileContent"}),
		control(onHosts, 0.5, 1, "allowlist-programs", "Let only approved programs run on {what}",
			"Record what runs for a few weeks, approve it by signer or hash, then enforce the list.",
			"An unsigned test program is refused.", "Users of programs that are missing from the list.",
			list{"M0938", "M1038", "D3-EAL"}, list{"Executable Allowlisting"}, list{"LocalExploit", "ClientExploit", "PlantedFile"}),
		control(onHosts, 0.8, 1, "require-second-factor", "Require a second factor for logons to {what}",
			"Enrol those who log on there, then refuse logons by password alone. Keep an emergency account in a safe.",
			"A logon with the password alone is refused.", "Whoever is not enrolled, and scripts that log on as a person.",
			list{"M0932", "M1032", "D3-MFA"}, list{"Multi-factor Authentication"}, list{"LogOn", "CanRDP"}),
		control(onHosts, 0.6, 1, "protect-credentials", "Protect the credentials in memory on {what}",
			"Turn on Credential Guard and LSA protection, or what the system has in their place.",
			"The system reports both as running.", "Programs that need NTLMv1 or unconstrained delegation.",
			list{"M1043", "M1025", "D3-CH"}, list{"Credential Hardening"}, list{"HasSession", "TakeCredentials"}),
		control(onHosts, 0.6, 1, "restrict-files", "Restrict who may change the shared files of {what}",
			"Give write access only to those who need it, and none to folders from which programs are run.",
			"An ordinary account cannot write to those folders.", "Whoever wrote there without being meant to.",
			list{"M0922", "M1022", "D3-LFP"}, list{"Local File Permissions"}, list{"SharedFiles", "PlantedFile"}),
	}
}
