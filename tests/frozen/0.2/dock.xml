<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ReactiveFallback>
      <Sequence>
        <BatteryLow/>
        <Dock/>
      </Sequence>
      <Sequence>
        <Undock/>
        <Drive name="Drive on"/>
      </Sequence>
    </ReactiveFallback>
  </BehaviorTree>
</root>
