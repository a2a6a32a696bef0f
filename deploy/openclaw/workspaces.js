// Which Pulse serves which agent. Agents that share a workspace share one process.

import { agentOf } from "./sessions.js";
import { Sidecar } from "./sidecar.js";

export class Workspaces {
  /** `receipt` is `pulse.json`. `sidecars` holds those already made, by their command. */
  constructor(receipt, sidecars, warn) {
    const sidecarFor = ({ command }) => {
      if (!command?.length) return undefined;
      const key = JSON.stringify(command);
      if (!sidecars.has(key)) sidecars.set(key, new Sidecar(command, warn));
      return sidecars.get(key);
    };
    const agents = Object.entries(receipt.agents ?? {});
    const installs = [receipt, ...agents.map(([, install]) => install)];
    this.shared = sidecarFor(receipt);
    this.byAgent = new Map(agents.map(([id, install]) => [id, sidecarFor(install)]));
    this.all = new Set(installs.map(sidecarFor).filter(Boolean));
    this.forPresence = sidecarFor(installs.find((install) => install.presence) ?? {});
  }

  /** The sidecar for a hook's context, or nothing if that agent has no Pulse. */
  of({ agentId, sessionKey }) {
    return this.byAgent.get(agentId ?? agentOf(sessionKey)) ?? this.shared;
  }
}
