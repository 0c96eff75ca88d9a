# Every kind of step and of fix. The probabilities are the project's estimates of how often a capable intruder who
# holds the first end gains the second; the site file can override them.
#
# In a step's explanation, {from} and {to} are its ends. In a fix, {who} is the principal, {where} the place and {what}
# the right or other detail.

steps:
  # Directory: membership and structure
  MemberOf:
    probability: 1
    technique: T1078.002
    explanation: "{from} is a member of {to}, and so has all of its rights."
    fix: leave-group
  MemberOfLocalGroup:
    probability: 1
    technique: T1078.003
    explanation: "{from} is a member of the local group {to}."
    fix: leave-group
  HasSIDHistory:
    probability: 1
    technique: T1134.005
    explanation: "{from} carries the identifier of {to} in its SID history, and is treated as {to} wherever it logs on."
    fix: clear-sid-history
  Contains:
    probability: 1
    technique: T1222.001
    explanation: "{to} lies within {from}, so control passes down to it."
  GPLink:
    probability: 0.9
    technique: T1484.001
    explanation: "The policy {from} is linked to {to}, and sets what runs on the computers and for the users there."
    fix: unlink-policy
  DCFor:
    probability: 1
    technique: T1003.003
    explanation: "{from} is a domain controller of {to}, and holds the secrets of all its accounts."
  ProtectAdminGroups:
    probability: 0.9
    technique: T1098
    explanation: "The permissions of {from} are copied to {to} every hour."
  Administers:
    probability: 1
    technique: T1078.002
    explanation: "{from} administers {to} by design."
  OperatesDC:
    probability: 0.6
    technique: T1078.002
    explanation: "{from} has built-in privileges on the domain controllers of {to} that amount to control of them."

  # Directory: rights on objects
  GenericAll:
    probability: 0.95
    technique: T1098
    explanation: "{from} has full control of {to}."
    fix: remove-right
  GenericWrite:
    probability: 0.8
    technique: T1098
    explanation: "{from} may change the attributes of {to}, among them those that decide who can act as it or through it."
    fix: remove-right
  WriteDacl:
    probability: 0.9
    technique: T1222.001
    explanation: "{from} may change the permissions of {to}, and so give itself any right there."
    fix: remove-right
  WriteOwner:
    probability: 0.85
    technique: T1222.001
    explanation: "{from} may make itself the owner of {to}, and an owner may change the permissions."
    fix: remove-right
  Owns:
    probability: 0.9
    technique: T1222.001
    explanation: "{from} owns {to}, and an owner may change the permissions."
    fix: change-owner
  OwnsLimitedRights:
    probability: 0.8
    technique: T1222.001
    explanation: "{from} owns {to}. Its owner's rights are limited, but those that remain still give control."
    fix: change-owner
  WriteOwnerLimitedRights:
    probability: 0.75
    technique: T1222.001
    explanation: "{from} may make itself the owner of {to}. Its owner's rights are limited, but those that remain still give control."
    fix: remove-right
  AllExtendedRights:
    probability: 0.9
    technique: T1098
    explanation: "{from} has every extended right on {to}: to reset a user's password, read a computer's LAPS password or replicate a domain's secrets."
    fix: remove-right
  ForceChangePassword:
    probability: 0.8
    technique: T1098
    explanation: "{from} may reset the password of {to} without knowing it."
    fix: remove-right
  AddMember:
    probability: 0.95
    technique: T1098.007
    explanation: "{from} may add members to {to}."
    fix: remove-right
  AddSelf:
    probability: 0.95
    technique: T1098.007
    explanation: "{from} may add itself to {to}."
    fix: remove-right
  AddKeyCredentialLink:
    probability: 0.8
    technique: T1556
    explanation: "{from} may register a logon key of its own for {to}."
    fix: remove-right
  WriteSPN:
    probability: 0.3
    technique: T1558.003
    explanation: "{from} may turn {to} into a service account, whose password can then be guessed offline."
    fix: remove-right
  AddAllowedToAct:
    probability: 0.75
    technique: T1134
    explanation: "{from} may choose who can act on behalf of others towards {to}."
    fix: remove-right
  WriteAccountRestrictions:
    probability: 0.75
    technique: T1134
    explanation: "{from} may change the account restrictions of {to}, which include who can act on behalf of others towards it."
    fix: remove-right
  WriteGPLink:
    probability: 0.5
    technique: T1484.001
    explanation: "{from} may link a policy to {to}, and so set what runs on the computers and for the users there."
    fix: remove-right
  ReadLAPSPassword:
    probability: 0.95
    technique: T1552
    explanation: "{from} may read the local administrator password of {to}."
    fix: remove-right
  ReadGMSAPassword:
    probability: 0.95
    technique: T1552
    explanation: "{from} may read the password of the managed service account {to}."
    fix: remove-password-reader
  DCSync:
    probability: 0.95
    technique: T1003.006
    explanation: "{from} has both rights needed to replicate the secrets of every account in {to}."
    fix: remove-right
  SyncLAPSPassword:
    probability: 0.9
    technique: T1003.006
    explanation: "{from} may replicate confidential attributes, among them the local administrator password of {to}."
    fix: remove-right

  # Directory: hosts and logons
  AdminTo:
    probability: 0.9
    technique: T1021.002
    explanation: "{from} is a local administrator of {to}."
    fix: leave-local-group
  CanRDP:
    probability: 0.4
    technique: T1021.001
    explanation: "{from} may log on to {to} by Remote Desktop, and from there may find a way to administer it."
    fix: leave-local-group
  CanPSRemote:
    probability: 0.4
    technique: T1021.006
    explanation: "{from} may log on to {to} by PowerShell remoting, and from there may find a way to administer it."
    fix: leave-local-group
  ExecuteDCOM:
    probability: 0.3
    technique: T1021.003
    explanation: "{from} may start programs on {to} through DCOM, and from there may find a way to administer it."
    fix: leave-local-group
  SQLAdmin:
    probability: 0.6
    technique: T1505.001
    explanation: "{from} runs the SQL Server on {to}, and can usually administer it and run programs there."
    fix: replace-sql-account
  HasSession:
    probability: 0.7
    technique: T1003.001
    explanation: "{to} was logged on to {from}, where an administrator can take over the logon."
    fix: end-logons
  DumpSMSAPassword:
    probability: 0.9
    technique: T1003.004
    explanation: "{from} stores the password of the managed service account {to}."
    fix: uninstall-service-account

  # Directory: Kerberos
  Kerberoast:
    probability: 0.3
    technique: T1558.003
    explanation: "{to} is a service account with a password that a person chose, which anyone among {from} can try to guess offline."
    fix: manage-service-password
  ASREPRoast:
    probability: 0.35
    technique: T1558.004
    explanation: "{to} does not require Kerberos pre-authentication, so anyone among {from} can try to guess its password offline."
    fix: require-preauthentication
  AllowedToDelegate:
    probability: 0.8
    technique: T1550.003
    explanation: "{from} may act on behalf of other users, administrators included, towards {to}."
    fix: remove-delegation
  AllowedToAct:
    probability: 0.8
    technique: T1550.003
    explanation: "{to} lets {from} act on behalf of other users, administrators included."
    fix: remove-resource-delegation
  CoerceToTGT:
    probability: 0.7
    technique: T1187
    explanation: "{from} is trusted for unconstrained delegation, so it receives the identity of any controller of {to} that can be made to contact it."
    fix: end-unconstrained-delegation
  ExposedPassword:
    probability: 0.5
    technique: T1552
    explanation: "An attribute of {to} that all of {from} can read appears to hold its password."
    fix: clear-password

  # Directory: trusts, certificates and relay
  SameForestTrust:
    probability: 0.95
    technique: T1134.005
    explanation: "{from} and {to} are in one forest, and a domain is no security boundary within its forest."
  SpoofSIDHistory:
    probability: 0.7
    technique: T1134.005
    explanation: "{to} trusts {from} without filtering identifiers, so it believes what {from} says about membership of its own groups."
    fix: filter-sids
  AbuseTGTDelegation:
    probability: 0.7
    technique: T1187
    explanation: "The trust lets the accounts of {to}, its controllers among them, hand their identity to services in {from}."
    fix: end-trust-delegation
  HasTrustKeys:
    probability: 0.9
    technique: T1078.002
    explanation: "{from} holds the keys of its account in a domain that it trusts, and so acts there as {to}."
    fix: confine-trust-account
  ClaimSpecialIdentity:
    probability: 0.9
    technique: T1078.001
    explanation: "Any account among {from} can take on the identity {to} by the way it logs on."
  CreateComputer:
    probability: 0.9
    technique: T1136.002
    explanation: "Any account among {from} may add a computer to the domain, and that computer is a member of {to}."
    fix: end-computer-quota
  ServerIs:
    probability: 1
    technique: T1484.001
    explanation: "{to} is a domain controller in the site {from}, so the policies of the site apply to it."
  WriteAltSecurityIdentities:
    probability: 0.6
    technique: T1098
    explanation: "{from} may choose which certificates are accepted as {to}."
    fix: remove-right
  WritePublicInformation:
    probability: 0.6
    technique: T1098
    explanation: "{from} may change the public information of {to}, which includes its service names and the certificates accepted as it."
    fix: remove-right
  ADCSESC1:
    probability: 0.95
    technique: T1649
    explanation: "{from} may enrol in a logon template that lets the requester name the subject, and so be certified as any account in the forest of {to}."
    fix: build-subject
  ADCSESC3:
    probability: 0.85
    technique: T1649
    explanation: "{from} may become an enrolment agent, and request logon certificates for other accounts in the forest of {to}."
    fix: restrict-agents
  ADCSESC4:
    probability: 0.9
    technique: T1649
    explanation: "{from} may change a published template until it certifies any account in the forest of {to}."
    fix: remove-right
  ADCSESC6a:
    probability: 0.85
    technique: T1649
    explanation: "{from} may enrol with a CA that takes any name from a request, and Kerberos in the forest of {to} goes by that name."
    fix: refuse-requested-names
  ADCSESC6b:
    probability: 0.8
    technique: T1649
    explanation: "{from} may enrol with a CA that takes any name from a request, and a controller in the forest of {to} goes by that name for TLS logons."
    fix: refuse-requested-names
  ADCSESC7:
    probability: 0.7
    technique: T1649
    explanation: "Whoever manages the requests or settings of a CA, as is possible from {from}, can have it certify any account in the forest of {to}."
  ADCSESC9a:
    probability: 0.7
    technique: T1649
    explanation: "{from} may rename an account whose certificates are matched by principal name alone in the forest of {to}."
    fix: enforce-strong-binding
  ADCSESC9b:
    probability: 0.65
    technique: T1649
    explanation: "{from} may rename a computer whose certificates are matched by DNS name alone in the forest of {to}."
    fix: enforce-strong-binding
  ADCSESC10a:
    probability: 0.7
    technique: T1649
    explanation: "{from} may rename an account that can enrol, and a controller in the forest of {to} matches TLS logons by principal name alone."
    fix: end-name-mapping
  ADCSESC10b:
    probability: 0.65
    technique: T1649
    explanation: "{from} may rename a computer that can enrol, and a controller in the forest of {to} matches TLS logons by name alone."
    fix: end-name-mapping
  ADCSESC13:
    probability: 0.9
    technique: T1649
    explanation: "{from} may enrol in a template whose issuance policy makes the holder a member of {to}."
    fix: unlink-issuance-policy
  ADCSESC16:
    probability: 0.85
    technique: T1649
    explanation: "{from} may enrol with a CA that takes any name from a request and leaves out the requester's identifier, in the forest of {to}."
    fix: refuse-requested-names
  GoldenCert:
    probability: 0.9
    technique: T1649
    explanation: "{from} holds the signing key of a CA that the forest of {to} trusts for logon."
  ManageCA:
    probability: 0.9
    technique: T1649
    explanation: "{from} administers the CA {to}, and decides its settings, roles and templates."
    fix: remove-ca-right
  ManageCertificates:
    probability: 0.8
    technique: T1649
    explanation: "{from} may approve and amend the requests that wait at the CA {to}."
    fix: remove-ca-right
  CoerceAndRelayNTLMToSMB:
    probability: 0.6
    technique: T1557.001
    explanation: "{to} does not require SMB signing, and one of its administrators is a computer that any of {from} can make authenticate."
    fix: require-smb-signing
  CoerceAndRelayNTLMToLDAP:
    probability: 0.55
    technique: T1557.001
    explanation: "Any of {from} can make {to} authenticate through WebClient, and a controller that does not require LDAP signing accepts that at second hand."
    fix: require-ldap-signing
  CoerceAndRelayNTLMToLDAPS:
    probability: 0.55
    technique: T1557.001
    explanation: "Any of {from} can make {to} authenticate through WebClient, and a controller that does not require channel binding accepts that at second hand."
    fix: require-channel-binding
  CoerceAndRelayNTLMToADCS:
    probability: 0.7
    technique: T1557.001
    explanation: "Any of {from} can make {to} authenticate, and a CA's web enrolment accepts that at second hand and issues a logon certificate."
    fix: protect-web-enrolment
  CoerceAndRelayNTLMToADCSRPC:
    probability: 0.65
    technique: T1557.001
    explanation: "Any of {from} can make {to} authenticate, and a CA that takes unencrypted requests accepts that at second hand and issues a logon certificate."
    fix: encrypt-ca-requests

  # Network and plant
  AssumedEscalation:
    probability: 0.3
    technique: T1068
    explanation: "No scanner has logged in to {to}, so an ordinary account there is assumed to have a way to become its administrator."
  ControlProtocol:
    probability: 0.9
    technique: T0831
    explanation: "{to} takes commands without authentication over a protocol that can be reached from where {from} is in the network."
  AssumedControl:
    probability: 0.8
    technique: T0831
    explanation: "{to} was not scanned, so it is assumed to obey anyone in its zone, and that is where {from} is."
  ProgramsController:
    probability: 0.95
    technique: T0843
    explanation: "{from} is an engineering workstation that can change the program of {to}."
  OperatesController:
    probability: 0.9
    technique: T0823
    explanation: "{from} is an operator's station that commands {to}."

  # Imported rules and graphs
  RemoteExploit:
    probability: 0.6
    technique: T1210
    explanation: "{to} runs a service with a vulnerability that gives control, and {from} can reach it."
    fix: patch-program
  LocalExploit:
    probability: 0.6
    technique: T1068
    explanation: "{to} has a vulnerability that turns any account there into an administrator."
    fix: patch-program
  ClientExploit:
    probability: 0.6
    technique: T1203
    explanation: "A program on {to} has a vulnerability through which hostile content gives control."
    fix: patch-program
  HostileContent:
    probability: 0.8
    technique: T1189
    explanation: "A user of {to} may open content that {from} serves."
    fix: remove-flow
  LogOn:
    probability: 0.9
    technique: T1078
    explanation: "{from} can reach the logon of {to}, and the intruder holds the credentials of an account there."
    fix: remove-account
  TakeCredentials:
    probability: 0.8
    technique: T1003
    explanation: "{to} has an account on {from}, where the credentials can be taken."
    fix: remove-account
  FileAccess:
    probability: 1
    technique: T1005
    explanation: "An account that the intruder holds on {from} may use these files."
  SharedFiles:
    probability: 0.9
    technique: T1080
    explanation: "{from} and {to} share files, so access to them on one is access on the other."
    fix: withdraw-share
  PlantedFile:
    probability: 0.5
    technique: T1574
    explanation: "Files that the intruder can change on {to} may later be run by an administrator or the system."
  Connect:
    probability: 1
    technique: T1046
    explanation: "The network lets {from} connect to {to}."
    fix: remove-flow
  ReachLogon:
    probability: 1
    technique: T1021
    explanation: "{from} can reach the logon of {to}."
  CustomRule:
    probability: 1
    technique: T1210
    explanation: "A rule of your own leads from {from} to {to}."

fixes:
  # Directory: rights, groups, logons and Kerberos
  remove-right:
    action: "Remove the {what} right of {who} on {where}"
    how: "Open the advanced security settings of {where} (Active Directory Users and Computers, or ADSI Edit) and delete the entries that give {who} this right. Save the list first with dsacls."
    confirm: "dsacls on {where} no longer lists the right for {who}, and it is gone after the next import."
    loses: "{who} can no longer use this right on {where} or on what inherits it."
    undo: "Add the saved entries again."
  change-owner:
    action: "Take the ownership of {where} away from {who}"
    how: "In the advanced security settings of {where}, make Domain Admins the owner."
    confirm: "The security settings of {where} show the new owner, as does the next import."
    loses: "{who} can no longer change the permissions of {where}."
    undo: "Make {who} the owner again."
  remove-password-reader:
    action: "Stop {who} from reading the password of {where}"
    how: "Use Set-ADServiceAccount with -PrincipalsAllowedToRetrieveManagedPassword to list only the hosts that run the service."
    confirm: "Get-ADServiceAccount no longer shows {who} among those principals."
    loses: "Hosts that are allowed only through {who} can no longer run services as {where}."
    undo: "Put {who} back in the list."
  leave-group:
    harsh: true
    action: "Remove {who} from {where}"
    how: "Remove the member in the group's properties, or with Remove-ADGroupMember. Open logons keep the membership until they end."
    confirm: "{where} no longer lists {who}, now and after the next import."
    loses: "{who} loses everything that {where} grants, also on file shares and in applications, which Glacis does not see."
    undo: "Add {who} to {where} again."
  empty-group:
    action: "Remove every member of {who}, and keep it empty"
    how: "This built-in group gives access to the domain controllers themselves, not to other computers. Remove its members, and any right to add them."
    confirm: "{who} has no members, now and after the next import."
    loses: "Its members can no longer work on the domain controllers."
    undo: "Add the members again."
  leave-local-group:
    action: "Remove {who} from the local {what} group on {where}"
    how: "Remove the member with Remove-LocalGroupMember, and from any policy that would add it again."
    confirm: "Get-LocalGroupMember no longer lists {who} after gpupdate, nor does the next collection of local groups."
    loses: "{who} loses this access to {where}."
    undo: "Add {who} to the group again."
  leave-local-groups:
    action: "Remove {who} from the local {what} group on the computers in {where}"
    how: "Find the policy (Restricted Groups, or Local Users and Groups) or the image that adds {who} under {where}, and have it remove the member instead."
    confirm: "Get-LocalGroupMember on a few of the computers no longer lists {who} after gpupdate, nor does the next collection of local groups."
    loses: "{who} loses this access to every computer in {where}."
    undo: "Restore the policy from its backup."
  end-logons:
    action: "End the logons of {who} on {where}"
    how: "Log {who} off, move any service or task on {where} to another account, deny the account logon there by policy, and change its password."
    confirm: "A later collection of logons does not show {who} on {where}. Logons fade with age; remove the old source to drop them at once."
    loses: "{who} can no longer work on {where}, and needs a separate account for that."
    undo: "Remove the account from the deny-logon rights."
  confine-admin:
    action: "Stop {who} from logging on to computers outside Tier Zero"
    how: "Deny the account local, remote, batch and service logon by a policy on all other computers, or put it in an authentication silo. Then change its password."
    confirm: "A later collection of logons shows {who} only on Tier Zero computers."
    loses: "{who} needs a separate, lesser account for work on those computers."
    undo: "Remove the account from the policy or silo."
  clear-sid-history:
    action: "Clear the identifier of {where} from the SID history of {who}"
    how: "Move any permissions that still name the old identifier to {who}, then remove the value with Set-ADObject -Remove."
    confirm: "The sIDHistory attribute of {who} no longer holds the value."
    loses: "{who} loses whatever is granted only to {where}."
    undo: "The value cannot be written back by hand: grant {who} the permissions directly."
  unlink-policy:
    harsh: true
    action: "Unlink the policy {who} from {where}"
    how: "In Group Policy Management, copy any settings that {where} needs to a policy that only its own administrators can edit, then delete the link."
    confirm: "Get-GPInheritance for {where} no longer lists the policy."
    loses: "Computers and users in {where} lose the settings that were not copied."
    undo: "Link the policy again."
  replace-sql-account:
    action: "Give the SQL Server on {where} an account of its own instead of {who}"
    how: "Change the service account in SQL Server Configuration Manager to a managed service account, and remove the service name from {who}."
    confirm: "setspn -L no longer lists the server for {who}."
    loses: "Jobs and linked servers that rely on the identity of {who}. The service must restart."
    undo: "Set the service account back."
  uninstall-service-account:
    action: "Move the service account {who} off {where}"
    how: "Run the service on a host of the account's own tier, and use Uninstall-ADServiceAccount on {where}."
    confirm: "The msDS-HostServiceAccount attribute of {where} no longer names the account."
    loses: "Services on {where} that run as {who}."
    undo: "Install the account on the host again."
  manage-service-password:
    action: "Give {who} a managed or long random password"
    how: "Replace the account with a group managed service account, or set a random password of 30 characters or more and allow only AES. Remove service names that are unused."
    confirm: "The next import shows a managed account or no service name. Password strength is not collected, so record a long password as an accepted risk."
    loses: "Nobody, once the services that run as {who} have the new password."
    undo: "Point the services at the old account again."
  require-preauthentication:
    action: "Require Kerberos pre-authentication for {who}"
    how: "Clear \"Do not require Kerberos preauthentication\" in the account's options, and change its password."
    confirm: "Get-ADUser shows DoesNotRequirePreAuth as False."
    loses: "Only very old Kerberos clients that log on as {who}."
    undo: "Set the option again."
  remove-delegation:
    action: "Remove the delegation from {who} to {where}"
    how: "On the Delegation tab of {who}, remove the services of {where}."
    confirm: "The msDS-AllowedToDelegateTo attribute of {who} no longer names the host."
    loses: "Applications on {who} that reach {where} on behalf of their users."
    undo: "Add the services again."
  remove-resource-delegation:
    action: "Stop {where} from accepting delegation by {who}"
    how: "Use Set-ADComputer with -PrincipalsAllowedToDelegateToAccount to leave {who} out."
    confirm: "Get-ADComputer no longer shows {who} among those principals."
    loses: "Applications on {who} that reach {where} on behalf of their users."
    undo: "Put {who} back in the list."
  end-unconstrained-delegation:
    action: "Turn off unconstrained delegation for {who}"
    how: "On the Delegation tab of {who}, choose no delegation, or delegation to named services only."
    confirm: "The account shows TrustedForDelegation as False."
    loses: "Applications on {who} that reach services which are not then named."
    undo: "Trust the account for delegation to any service again."
  clear-password:
    action: "Change the password of {who} and clear it from the {what} attribute"
    how: "Set a new password first, since every account could read the old one, then clear the attribute."
    confirm: "The finding is gone after the next import."
    loses: "Anyone who looked the password up there."
    undo: "There is no reason to; keep the new password in a vault."
  remove-relationship:
    action: "Remove the {what} relationship from {who} to {where}"
    how: "Follow the advice for {what} in the documentation of the collector that reported it."
    confirm: "The collector no longer reports the relationship."
    loses: "{who} loses this access to {where}."
    undo: "Grant it again in the same place."

  # Directory: trusts, certificates and relay
  filter-sids:
    action: "Turn on SID filtering in {where} for its trust of {who}"
    how: "On a controller of {where}, run netdom trust {where} /domain:{who} with /enablesidhistory:no for a forest trust, or /quarantine:yes for an external one."
    confirm: "The same command without yes or no reports the setting, as does the next import from a current SharpHound."
    loses: "Accounts that were migrated to {who} and still reach {where} through their old identifiers."
    undo: "Run the command with the opposite value."
  end-trust-delegation:
    action: "Stop {where} from delegating tickets across the trust to {who}"
    how: "Set /EnableTGTDelegation:No with netdom trust on the incoming trust of {where} from {who}."
    confirm: "Get-ADTrust in {where} shows the trust attribute 0x800 cleared, as does the next import."
    loses: "Services in {who} that use unconstrained delegation for the users of {where}."
    undo: "Set it to Yes again."
  confine-trust-account:
    action: "Stop the trust account of {who} from logging on in {where}"
    how: "In {where}, give the trust account an authentication policy that allows logon from no device. Try it in audit mode first."
    confirm: "The controllers of {where} refuse tickets to the account, and the trust still validates. Collectors do not read this, so record it as an accepted risk."
    loses: "Nobody: the trust itself does not log on with the account."
    undo: "Remove the policy from the account."
  disable-guest:
    action: "Disable the guest account {who}"
    how: "Use Disable-ADAccount."
    confirm: "Get-ADUser shows Enabled as False, as does the next import."
    loses: "People and devices that connect without an account of their own."
    undo: "Enable the account again."
  end-computer-quota:
    action: "Stop ordinary accounts from adding computers to {where}"
    how: "Set ms-DS-MachineAccountQuota on {where} to 0, and delegate the joining of computers to those whose job it is."
    confirm: "The attribute is 0, now and after the next import."
    loses: "Users who join computers to the domain themselves."
    undo: "Set the earlier number, by default 10."
  build-subject:
    action: "Stop requesters from naming the subject in the template {where}"
    how: "In the Certificate Templates console, on the Subject Name tab of {where}, choose to build the name from Active Directory. If it must be supplied, require manager approval instead. Review the certificates that it has issued, which stay valid until revoked."
    confirm: "The next import shows no ADCSESC1 step for {where}."
    loses: "Whoever requests certificates from {where} for other names, such as web servers or device management."
    undo: "Choose to supply the name in the request again."
  require-approval:
    action: "Require manager approval in the template {where}"
    how: "In the Certificate Templates console, on the Issuance Requirements tab of {where}, tick CA certificate manager approval. Review the certificates that it has issued, which stay valid until revoked."
    confirm: "A test request stays pending, and the step is gone after the next import."
    loses: "Nobody, but every request waits for a certificate manager."
    undo: "Clear the box again."
  restore-extension:
    action: "Put the requester's identifier in certificates from the template {where}"
    how: "Clear the bit 0x80000 (no security extension) in the msPKI-Enrollment-Flag attribute of {where}, and have its certificates renewed."
    confirm: "A new certificate carries the extension 1.3.6.1.4.1.311.25.2."
    loses: "Holders who use one certificate for several accounts."
    undo: "Set the bit again."
  replace-template:
    action: "Stop {where} from issuing the template {who}"
    how: "The settings of a version 1 template cannot be changed. Publish a copy with safe settings if it is needed, then delete {who} from the Certificate Templates folder of {where}. Review the certificates that it has issued, which stay valid until revoked."
    confirm: "certutil -CATemplates no longer lists {who}, nor does the next import."
    loses: "Whoever enrols in or renews from {who}, until they use the copy."
    undo: "Publish the template again."
  remove-enrolment:
    action: "Stop {who} from enrolling in the template {where}"
    how: "In the Certificate Templates console, on the Security tab of {where}, clear Enroll and Autoenroll for {who}, and grant them to those who need the certificate."
    confirm: "The Security tab no longer shows the right, nor does the next import."
    loses: "{who} can no longer get or renew these certificates."
    undo: "Grant the rights again."
  remove-ca-right:
    action: "Remove the {what} right of {who} on the CA {where}"
    how: "In the Certification Authority console, open the Security tab of {where} and clear Manage CA, Issue and Manage Certificates, or Request Certificates (Enroll) for {who}."
    confirm: "The Security tab no longer shows the right, nor does the next collection of the CA registry."
    loses: "{who} loses this role at {where}."
    undo: "Grant the right again."
  refuse-requested-names:
    action: "Stop the CA {where} from taking names from request attributes"
    how: "On the CA, run certutil -setreg policy\\EditFlags -EDITF_ATTRIBUTESUBJECTALTNAME2 and restart the service. Review the certificates that it has issued, which stay valid until revoked."
    confirm: "certutil -getreg policy\\EditFlags no longer lists the flag, nor does the next collection of the CA registry."
    loses: "Tools that pass names as request attributes; they must put them in the request, with a template made for that."
    undo: "Set the flag again with a plus sign."
  restore-ca-extension:
    action: "Let the CA {where} put the requester's identifier in certificates"
    how: "On the CA, run certutil -setreg policy\\DisableExtensionList -1.3.6.1.4.1.311.25.2 and restart the service. Have its logon certificates renewed."
    confirm: "A new certificate carries that extension."
    loses: "Holders who use one certificate for several accounts."
    undo: "Add the identifier to the list again."
  restrict-agents:
    action: "Restrict the enrolment agents of the CA {where}"
    how: "In the Certification Authority console, on the Enrollment Agents tab of {where}, allow only a dedicated Tier Zero group, for named templates, and never on behalf of administrators."
    confirm: "The tab lists only that group, as does the next collection of the CA registry."
    loses: "Other agents, such as a help desk that issues smart cards."
    undo: "Restore the earlier list, or choose not to restrict agents."
  enforce-strong-binding:
    action: "Enforce strong certificate binding on the controllers in the forest of {where}"
    how: "Clear the Kdcsvc events 39 to 41 by reissuing those certificates, then install current updates and set StrongCertificateBindingEnforcement to 2 on every controller (Microsoft KB5014754)."
    confirm: "The next collection of the controller registry shows 2 everywhere."
    loses: "Holders of certificates that carry no identifier and have no strong mapping."
    undo: "Set the earlier value, where the installed updates still allow it."
  end-name-mapping:
    action: "Stop the controllers in the forest of {where} from matching TLS certificates by name"
    how: "Set CertificateMappingMethods under the Schannel key to its default, 0x18, on every controller (Microsoft KB5014754)."
    confirm: "The next collection of the controller registry shows 24, or no value, everywhere."
    loses: "Applications whose client certificates are matched only by name."
    undo: "Set the earlier value."
  unlink-issuance-policy:
    action: "Unlink the issuance policy {who} from the group {where}"
    how: "Clear the msDS-OIDToGroupLink attribute of {who}."
    confirm: "The attribute is empty, and the step is gone after the next import."
    loses: "Everyone who gets the rights of {where} by logging on with such a certificate."
    undo: "Set the attribute to the group again."
  require-smb-signing:
    action: "Require SMB signing on the computers of {where}"
    how: "By a policy, enable Microsoft network server: Digitally sign communications (always)."
    confirm: "Get-SmbServerConfiguration shows RequireSecuritySignature as True, as does the next collection."
    loses: "Old clients and devices that cannot sign."
    undo: "Disable the setting again."
  require-ldap-signing:
    action: "Require LDAP signing on the controllers of {where}"
    how: "Find unsigned clients by the Directory Service event 2889, then set Domain controller: LDAP server signing requirements to Require signing."
    confirm: "An unsigned bind is refused, and the next collection shows signing as required."
    loses: "Applications that bind without signing or TLS."
    undo: "Set the policy to None."
  require-channel-binding:
    action: "Require LDAP channel binding on the controllers of {where}"
    how: "Find affected clients by the Directory Service event 3039, then set Domain controller: LDAP server channel binding token requirements to Always."
    confirm: "The next collection shows channel binding as required."
    loses: "Clients without channel binding, and proxies that end TLS before the controller."
    undo: "Set the policy to When supported."
  stop-webclient:
    action: "Disable the WebClient service on {where}"
    how: "Stop the service and set its start type to Disabled, best by a policy."
    confirm: "Get-Service shows it disabled, and the next collection shows it stopped."
    loses: "Users of WebDAV folders on {where}."
    undo: "Set the start type to Manual."
  protect-web-enrolment:
    action: "Protect or remove web enrolment on the CA {where}"
    how: "Remove the web enrolment roles if they are unused. Otherwise allow only HTTPS and require Extended Protection for Authentication in IIS (Microsoft KB5005413)."
    confirm: "The next collection shows no open endpoint."
    loses: "Clients that enrol over plain HTTP or through a proxy that ends TLS."
    undo: "Restore the IIS settings or the roles."
  encrypt-ca-requests:
    action: "Require encrypted requests at the CA {where}"
    how: "On the CA, run certutil -setreg CA\\InterfaceFlags +IF_ENFORCEENCRYPTICERTREQUEST and restart the service."
    confirm: "certutil -getreg CA\\InterfaceFlags lists the flag, as does the next collection of the CA registry."
    loses: "Very old clients that cannot encrypt their requests."
    undo: "Clear the flag with a minus sign."

  # Network and plant
  patch-host:
    action: "Patch {where} against {what}"
    how: "Install the updates, or make the changes, that the scanner's report gives for these findings on {where}."
    confirm: "A new scan with the same scanner, ports and login no longer reports them."
    loses: "Nobody loses access, but the service or {where} may need a restart."
    undo: "Remove the updates, or restore the backup made before them."
  patch-controller:
    action: "Patch the controller {where} against {what}, in a planned outage"
    how: "Save the program and settings of {where}. In a planned outage, install the firmware that its vendor names, and test the process before it restarts."
    confirm: "{where} reports the new firmware version."
    loses: "The process that {where} runs stops during the update."
    undo: "Install the earlier firmware and restore the saved program."
  close-flow:
    action: "{what}"
    how: "Log the connections that it allows for a few weeks. Add narrow rules for those that are needed, then make the change."
    confirm: "The firewall logs these connections as refused, and the path is gone after the rules are imported again."
    loses: "Every connection that no other rule or flow allows."
    undo: "Restore the rule or setting, in the same position."
  narrow-flow:
    action: "Narrow {what} to the plant's own traffic"
    how: "First add rules that keep what {what} allows from the zones of the HMIs, engineering workstations, historians and controllers. Then remove it."
    confirm: "The stations still reach their controllers, and the path is gone after the rules are imported again."
    loses: "Hosts outside the plant's zones lose every connection that only {what} allows."
    undo: "Put it back in the same position."

  # Imported rules and graphs
  patch-program:
    action: "Patch {what} on {where}"
    how: "Install the vendor's update on {where}, or remove the program if nobody needs it."
    confirm: "A new scan no longer finds it. Then delete its vulExists or bugHyp fact and import the file again."
    loses: "Nobody, apart from a restart of the program."
    undo: "Restore the earlier version."
  remove-flow:
    action: "Close the flow from {who} to {where} on {what}"
    how: "Block it in the firewall between the two, or in the host firewall of {where}."
    confirm: "A connection from {who} is refused. Then narrow or delete the hacl fact and import the file again."
    loses: "Whatever on {who} uses this service of {where}."
    undo: "Remove the blocking rule."
  confine-host:
    action: "Close the flows from {who} to all other hosts on {what}"
    how: "List the connections that {who} needs, allow those, and block the rest in its host firewall or the one in front of it."
    confirm: "Other connections from {who} are refused. Then replace its hacl fact by the allowed flows and import the file again."
    loses: "Whatever on {who} makes a connection that is not on the list."
    undo: "Remove the blocking rule."
  remove-account:
    action: "Remove the account of {who} on {where}"
    how: "Disable the account on {where}, and change its password wherever else that is used."
    confirm: "{who} cannot log on to {where}. Then delete the hasAccount fact and import the file again."
    loses: "{who} can no longer work on {where}."
    undo: "Enable the account again."
  withdraw-share:
    action: "Stop exporting {what} from {where} to {who}"
    how: "Remove {who} from the export on {where}, or make the export read-only if only writing is named."
    confirm: "exportfs -v on {where} no longer shows it. Then change the nfsExportInfo fact and import the file again."
    loses: "Programs on {who} that use the share in this way."
    undo: "Restore the export."
  unmount-share:
    action: "Unmount {what} of {where} on {who}"
    how: "Unmount the share on {who} and remove it from the mounts made at start-up."
    confirm: "{who} no longer lists the mount. Then delete the nfsMounted fact and import the file again."
    loses: "Programs on {who} that use the share."
    undo: "Mount the share again."
