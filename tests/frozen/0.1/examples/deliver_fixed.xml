<!-- As deliver.xml, but the ReactiveSequence tests the battery at every tick. -->
<root BTCPP_format="4" main_tree_to_execute="Deliver">
  <include path="navigate.xml"/>
  <BehaviorTree ID="Deliver">
    <RecoveryNode name="DriveOrRecharge" number_of_retries="2">
      <ReactiveSequence name="WhileCharged">
        <Inverter>
          <IsBatteryLow min_battery="20"/>
        </Inverter>
        <SubTree ID="Navigate" _autoremap="true"/>
      </ReactiveSequence>
      <Recharge target="90"/>
    </RecoveryNode>
  </BehaviorTree>
</root>
