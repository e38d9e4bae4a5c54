<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ReactiveFallback>
      <Sequence>
        <Condition ID="BatteryLow"/>
        <Action ID="Dock"/>
      </Sequence>
      <Sequence>
        <Action ID="Undock"/>
        <Action ID="Drive"/>
      </Sequence>
    </ReactiveFallback>
  </BehaviorTree>
</root>
