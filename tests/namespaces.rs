//! A network of pretended hosts, each in a network namespace, with delay, loss and partitions. It needs Linux and root.
//!
//! The switch has a namespace too, so nothing touches the machine's own network. Each host's packets pass through
//! wirefilter, which delays them, because not every kernel has netem.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::test_dir::TestDir;

pub struct TestNetwork {
    prefix: String,
    /// The hosts' disks. Host 0 has the address 10.77.0.1.
    pub hosts: Vec<TestDir>,
    switch_dir: TestDir,
    processes: Vec<Child>,
}

impl TestNetwork {
    /// `name` keeps two tests' namespaces apart. A packet between two hosts takes twice `delay_ms`.
    pub fn new(name: &str, host_count: usize, delay_ms: u32) -> Self {
        let prefix = format!("escarp-{}-{name}", std::process::id());
        let hosts = (0..host_count).map(|_| TestDir::new()).collect();
        let mut network = Self { prefix, hosts, switch_dir: TestDir::new(), processes: Vec::new() };
        network.switch_dir.run_tool(&format!("ip netns add {}", network.namespace("switch")));
        network.run_on("switch", "ip link add name lan up type bridge");
        network.start_on_switch("tcpdump -i lan -n -U --immediate-mode -Z root -w traffic.pcap ip");
        (0..host_count).for_each(|host| network.add_host(host, delay_ms));
        network
    }

    pub fn address(host: usize) -> String {
        format!("10.77.0.{}", host + 1)
    }

    /// A command that runs Escarp on a host.
    pub fn escarp_command(&self, host: usize, args: &str) -> Command {
        let mut command = self.hosts[host].isolated_command("ip");
        command
            .args(["netns", "exec", &self.namespace(host), env!("CARGO_BIN_EXE_escarp")])
            .args(args.split_whitespace());
        command
    }

    pub fn run_ok(&self, host: usize, args: &str) -> String {
        let output = self.escarp_command(host, args).output().unwrap();
        assert!(output.status.success(), "on host {host}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Makes each host drop this share of the packets from the network, and all from the hosts that `is_cut` parts it from.
    pub fn set_faults(&self, loss_percent: u32, is_cut: impl Fn(usize, usize) -> bool) {
        for host in 0..self.hosts.len() {
            let add_rule = |rule: String| self.run_on(host, &format!("nft add rule ip faults input {rule} drop"));
            self.run_on(host, "nft flush chain ip faults input");
            add_rule(format!("iifname eth0 numgen random mod 100 < {loss_percent}"));
            let cut = (0..self.hosts.len()).filter(|&other| other != host && is_cut(host, other));
            cut.for_each(|other| _ = add_rule(format!("ip saddr {}", Self::address(other))));
        }
    }

    /// Every IP packet that has crossed the switch, as a pcap file.
    pub fn captured_traffic(&self) -> Vec<u8> {
        std::fs::read(self.switch_dir.path("traffic.pcap")).unwrap()
    }

    /// Whether a host has tried to send to an address outside this network, such as a public relay or name server.
    pub fn has_sent_outside(&self, host: usize) -> bool {
        !self.run_on(host, "nft list chain ip faults output").contains("packets 0 ")
    }

    fn add_host(&mut self, host: usize, delay_ms: u32) {
        let namespace = self.namespace(host);
        self.switch_dir.run_tool(&format!("ip netns add {namespace}"));
        for command in [
            format!("ip link add name near{host} up type bridge"),
            format!("ip link add name port{host} up master near{host} type veth peer name eth0 netns {namespace}"),
            format!("ip tuntap add dev a{host} mode tap"),
            format!("ip tuntap add dev b{host} mode tap"),
            format!("ip link set dev a{host} master near{host} up"),
            format!("ip link set dev b{host} master lan up"),
        ] {
            self.run_on("switch", &command);
        }
        let socket = self.switch_dir.path(&format!("hub{host}"));
        self.start_on_switch(&format!("vde_switch --hub --tap a{host} --sock {}", socket.display()));
        while !socket.join("ctl").exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.start_on_switch(&format!(
            "wirefilter -v {}:tap://b{host} -d {delay_ms}+{}",
            socket.display(),
            delay_ms / 5
        ));
        for command in [
            "ip link set lo up",
            &format!("ip address add {}/24 dev eth0", Self::address(host)),
            "ip link set eth0 up",
            // With a route, a packet for the outside reaches the rule that counts and drops it.
            "ip route add default dev eth0",
            "nft add table ip faults",
            "nft add chain ip faults input { type filter hook input priority 0 ; }",
            "nft add chain ip faults output { type filter hook output priority 0 ; }",
            "nft add rule ip faults output ip daddr != { 10.77.0.0/24 , 127.0.0.0/8 } counter drop",
        ] {
            self.run_on(host, command);
        }
    }

    fn namespace(&self, name: impl std::fmt::Display) -> String {
        format!("{}-{name}", self.prefix)
    }

    fn run_on(&self, name: impl std::fmt::Display, command_line: &str) -> String {
        self.switch_dir.run_tool(&format!("ip netns exec {} {command_line}", self.namespace(name)))
    }

    /// The vde programs run for as long as their standard input is open.
    fn start_on_switch(&mut self, command_line: &str) {
        let mut command = self.switch_dir.isolated_command("ip");
        command.args(["netns", "exec", &self.namespace("switch")]).args(command_line.split_whitespace());
        self.processes.push(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    }
}

impl Drop for TestNetwork {
    fn drop(&mut self) {
        for process in &mut self.processes {
            process.kill().and_then(|()| process.wait()).ok();
        }
        for namespace in (0..self.hosts.len()).map(|host| self.namespace(host)).chain([self.namespace("switch")]) {
            Command::new("ip").args(["netns", "delete", &namespace]).status().ok();
        }
    }
}
