<root BTCPP_format="4">
  <TreeNodesModel>
    <Condition ID="BatteryLow"/>
    <Action ID="Dock"/>
    <Action ID="Undock"/>
    <Action ID="Drive"/>
  </TreeNodesModel>
</root>
