"""What SkyPilot 0.6.0 to 0.14.1 leave in Ray 2.9.3, so that such a node can be taken over."""

CONTENTS = {
    "_private/log_monitor.py": "8afad9b1c78560d9628a15e3a734f7acdf6f726db115d3454980df27be8b0924",
    "_private/worker.py": "d67b3bdf7b706b9c587b08b0528dc2b1e8170b4604db5c77fe92eb9a8eb912cf",
    "autoscaler/_private/autoscaler.py": (
        "d62540737d952a51c34e12803c8ec0cc34aa3f628610ab9ef222f68179e8a459"
    ),
    "autoscaler/_private/command_runner.py": (
        "edd1b8d39442f2cd7854d13d73640dadadb054c5b1d95d5e12ce447a47c56de1"
    ),
    "autoscaler/_private/resource_demand_scheduler.py": (
        "d522ff871248478206efe85b05427461ce405d463366d2dfb2f4154c52ad3d6b"
    ),
    "autoscaler/_private/updater.py": (
        "9885d56312f87fca3d02a63b724c6aeb8e7a05cdcafbaf7d56f27cdb566948e0"
    ),
    "dashboard/modules/job/cli.py": (
        "9cf5485bb89bfee0cc3a7f7de999c762afb085a3ba2e598e08794f1e7c5bb024"
    ),
}
